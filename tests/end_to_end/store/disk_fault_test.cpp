// A server whose disk fills, fails or hangs, and then recovers.
#include <google/protobuf/text_format.h>
#include <sys/resource.h>

#include <future>

#include "carom/v1/lobby.pb.h"
#include "tests/end_to_end/store/fixture.h"

namespace carom::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

auto IsUnknown(const std::string& cause = "") { return AllOf(StartsWith("UNKNOWN: "), HasSubstr(cause)); }

auto IsRefused(const std::string& cause = "") {
  return AllOf(StartsWith("UNAVAILABLE: the store cannot be written"), HasSubstr(cause));
}

class FailingDisk : public StoredSessions {
 protected:
  // Returns once the command has applied, while the commit before its own is held in a sync.
  std::future<std::string> BeginCommandBehindASync(const std::string& session,
                                                   const std::string& request_id) {
    const std::int64_t count = Count(session);
    disk_.Set(DiskFault::kHangingSync);
    EXPECT_TRUE(WaitUntil([&] { return disk_.hits() > 0; }));
    auto outcome =
        std::async(std::launch::async, [=, this] { return Try(kApply, Increment(session, request_id)); });
    EXPECT_TRUE(WaitUntil([&] { return Count(session) == count + 1; }));
    return outcome;
  }

  [[nodiscard]] bool Stalls(const std::string& session) {
    return WaitUntil([&] { return Info(session).stalled(); });
  }

  [[nodiscard]] bool Heals(const std::string& session) {
    disk_.Set(DiskFault::kNone);
    return BecomesHealthy() && WaitUntil([&] { return !Info(session).stalled(); });
  }

  void CutPowerAndStart() {
    Kill();
    disk_.Set(DiskFault::kNone);
    disk_.CutPower();
    Start();
  }
};

struct Fault {
  const char* name;
  DiskFault fault;
  const char* cause;
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.name; }

class EachFault : public FailingDisk, public testing::WithParamInterface<Fault> {};

INSTANTIATE_TEST_SUITE_P(FailingDisk, EachFault,
                         testing::Values(Fault{"Full", DiskFault::kFull, "the disk is full"},
                                         Fault{"WriteError", DiskFault::kWriteError, "Input/output error"},
                                         Fault{"TornWrite", DiskFault::kTornWrite, "Input/output error"},
                                         Fault{"SyncError", DiskFault::kSyncError, "Input/output error"}),
                         testing::PrintToStringParamName());

TEST_P(EachFault, StallsStoredSessionsUntilItEndsAndLosesNothing) {
  const std::string cause = GetParam().cause;
  Start();
  Create("running", kRoom, "");
  Create("paused");
  Create("ephemeral", kRoom, "ephemeral: true");
  Do(kApply, Increment("running", "before"));

  auto in_flight = BeginCommandBehindASync("running", "during");
  disk_.Set(GetParam().fault);
  EXPECT_THAT(in_flight.get(), IsUnknown(cause));
  ASSERT_TRUE(BecomesHealthy(false));
  ASSERT_TRUE(Stalls("running") && Stalls("paused"));
  EXPECT_TRUE(Info("running").paused());
  EXPECT_GE(Metric("carom_store_failures_total"), 1);
  EXPECT_TRUE(server_->Logs("store failing") && server_->Logs(cause)) << server_->Log();

  const v1::GetStateResponse stalled = State("running");
  EXPECT_THAT(Try(kApply, Increment("running", "refused")), IsRefused(cause));
  EXPECT_THAT(Try(kApply, Increment("running", "during")), testing::AnyOf(IsRefused(), IsUnknown()));
  EXPECT_THAT(Try(kSessions + "Step", "session: 'paused' ticks: 1"), IsRefused());
  EXPECT_THAT(Try(kSessions + "CreateSession", "session: 'new'"), IsRefused());
  EXPECT_EQ(Try(kSessions + "SaveSession", "session: 'running'"), "OK");
  EXPECT_TRUE(Ask(link(), kStreams + "Watch", "", "session: 'running'").status.ok());
  EXPECT_EQ(Try(kApply, Increment("ephemeral")), "OK");
  EXPECT_EQ(Try(kSessions + "CreateSession", "session: 'another' ephemeral: true"), "OK");
  EXPECT_TRUE(Advances("ephemeral"));
  EXPECT_EQ(State("running").tick(), stalled.tick());

  ASSERT_TRUE(Heals("running"));
  EXPECT_TRUE(Advances("running"));
  EXPECT_TRUE(Info("paused").paused());
  EXPECT_EQ(Info("paused").tick(), 0);
  EXPECT_TRUE(server_->Logs("store working")) << server_->Log();
  Do(kApply, Increment("running", "during"));
  EXPECT_EQ(Count("running"), 2);

  CutPowerAndStart();
  Do(kApply, Increment("running", "during"));
  EXPECT_EQ(Count("running"), 2);
  EXPECT_THAT(Try(kSessions + "GetSession", "session: 'new'"), StartsWith("NOT_FOUND"));
}

TEST_F(FailingDisk, NoChangeIsAnsweredWithoutASyncAndEachCanBeRepeated) {
  Start();
  Create("s", kRoom + "seats { name: 'a' } seats { name: 'b' } lobby { grace: 3600 }");
  Create("doomed");
  const auto leaver = Get<v1::Ticket>(kLobby + "Join", "session: 's' name: 'leaver' seat: 'b'");
  v1::RestoreSessionRequest restore;
  RawCall save(link(), kSessions + "SaveSession", "");
  save.Write("session: 's'");
  save.WritesDone();
  while (const auto bytes = save.Read()) {
    v1::SaveSessionResponse part;
    ASSERT_TRUE(part.ParseFromString(*bytes));
    restore.mutable_chunk()->append(part.chunk());
  }
  std::string chunk;
  google::protobuf::TextFormat::PrintToString(restore, &chunk);

  const auto fail_once = [&](const std::string& method, const std::string& request) {
    disk_.Set(DiskFault::kSyncError);
    EXPECT_THAT(Try(method, request), IsUnknown()) << method;
    EXPECT_TRUE(Heals("s")) << method;
  };
  for (const auto& [method, fields] : std::vector<std::pair<std::string, std::string>>{
           {kSessions + "CreateSession", "session: 'created' paused: true"},
           {kSessions + "ForkSession", "source: 's' session: 'forked' paused: true"},
           {kSessions + "RestoreSession", "session: 'restored' paused: true " + chunk},
           {kSessions + "StepMany", "sessions: 's' ticks: 3"},
           {kLobby + "Join", "session: 's' name: 'joiner' seat: 'a'"},
           {kLobby + "JoinOrCreate",
            "session: 'game' scene { seats { name: 'a' } lobby { min_players: 1 grace: 3600 } }"}}) {
    const std::string request = fields + " request_id: '" + method.substr(method.rfind('/') + 1) + "'";
    fail_once(method, request);
    EXPECT_EQ(Try(method, request), "OK") << method;
  }
  fail_once(kSessions + "Step", "session: 's' ticks: 1");
  fail_once(kLobby + "Leave", "session: 's' key: '" + leaver.key() + "'");
  fail_once(kSessions + "DeleteSession", "session: 'doomed'");

  CutPowerAndStart();
  const v1::GetSessionResponse after = Describe("s");
  EXPECT_EQ(after.info().tick(), 4);
  EXPECT_THAT(after.members(), testing::ElementsAre(testing::Property(&v1::Member::name, "joiner")));
  const auto list = Get<v1::ListSessionsResponse>(kSessions + "ListSessions", "");
  std::vector<std::string> names;
  for (const v1::SessionInfo& info : list.sessions()) names.push_back(info.name());
  EXPECT_THAT(names, testing::ElementsAre("created", "forked", StartsWith("game~"), "restored", "s"));
}

TEST_F(FailingDisk, TicksGoOnWhileASyncHoldsAnAnswerBack) {
  Start();
  Create("s", kRoom, "");
  Do(kApply, Increment("s"));
  auto in_flight = BeginCommandBehindASync("s", "unsynced");
  EXPECT_TRUE(Advances("s"));
  CutPowerAndStart();
  EXPECT_NE(in_flight.get(), "OK");
  EXPECT_EQ(Count("s"), 1);
}

TEST_F(FailingDisk, SyncThatNeverEndsCountsAsFailing) {
  Start();
  Create("s", kRoom, "");
  EXPECT_THAT(BeginCommandBehindASync("s", "held").get(), IsUnknown("has not ended"));
  EXPECT_TRUE(BecomesHealthy(false) && Stalls("s"));
  ASSERT_TRUE(Heals("s"));
  Do(kApply, Increment("s", "held"));
  CutPowerAndStart();
  EXPECT_EQ(Count("s"), 1);
}

TEST_F(FailingDisk, KilledServerStartsOnAFullDisk) {
  Start();
  Create("s", kRoom, "");
  Do(kApply, Increment("s"));
  Kill();
  disk_.Set(DiskFault::kFull);
  Start();
  EXPECT_TRUE(BecomesHealthy(false) && Stalls("s"));
  EXPECT_EQ(Count("s"), 1);
  ASSERT_TRUE(Heals("s"));
  Do(kApply, Increment("s"));
  CutPowerAndStart();
  EXPECT_EQ(Count("s"), 2);
}

TEST_F(FailingDisk, ServerStopsWhenAskedAndKeepsWhatItAcknowledged) {
  for (const DiskFault fault : {DiskFault::kFull, DiskFault::kSyncError}) {
    const std::string session = "s" + std::to_string(static_cast<int>(fault));
    Start();
    Create(session, kRoom, "");
    Do(kApply, Increment(session));
    disk_.Set(fault);
    ASSERT_TRUE(Stalls(session));
    EXPECT_THAT(server_->Stop().err, HasSubstr("stopped"));
    CutPowerAndStart();
    EXPECT_EQ(Count(session), 1);
  }
}

// Here the kernel refuses the writes, and no library is preloaded.
TEST_F(FailingDisk, LimitOnFileSizeStallsSessionsUntilItIsLifted) {
  environment_.clear();
  Start();
  Create("s");
  rlimit limit{};
  ASSERT_EQ(prlimit(server_->process().id(), RLIMIT_FSIZE, nullptr, &limit), 0);
  const rlimit low{.rlim_cur = 300'000, .rlim_max = limit.rlim_max};
  ASSERT_EQ(prlimit(server_->process().id(), RLIMIT_FSIZE, &low, nullptr), 0);

  int sent = 0;
  std::string outcome = "OK";
  while (outcome == "OK" && sent < 1000) outcome = Try(kApply, Increment("s", std::to_string(++sent)));
  ASSERT_THAT(outcome, IsUnknown("File too large"));
  EXPECT_TRUE(BecomesHealthy(false) && Stalls("s"));
  EXPECT_THAT(Try(kApply, Increment("s")), IsRefused("File too large"));

  ASSERT_EQ(prlimit(server_->process().id(), RLIMIT_FSIZE, &limit, nullptr), 0);
  ASSERT_TRUE(Heals("s"));
  Do(kApply, Increment("s", std::to_string(sent)));
  Start();
  EXPECT_EQ(Count("s"), sent);
}

}  // namespace
}  // namespace carom::test
