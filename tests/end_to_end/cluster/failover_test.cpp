// What becomes of sessions when a server of a cluster, or its database, goes away.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <future>

#include "carom/v1/sessions.pb.h"
#include "carom/v1/streams.pb.h"
#include "tests/end_to_end/cluster/cluster.h"
#include "tests/end_to_end/server/http_client.h"

namespace carom::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Property;
using ::testing::SizeIs;
using ::testing::StartsWith;

const std::string kApply = kSessions + "Apply";
const std::string kIncrementYard = "session: 'yard' commands { change_counter { name: 'count' add: 1 } } ";

std::string Yard(int balls) {
  return "session: 'yard' scene { counters { name: 'count' } gravity: [0, -1, 0] "
         "colliders { box { half_extents: [9, 9, 9] } hollow: true } particles { count: " +
         std::to_string(balls) + " spread: [8, 8, 8] speed: 5 radius: 0.05 } } ";
}

class Failover : public ::testing::Test {
 protected:
  // Returns its holder.
  std::size_t CreateYard(const std::string& request = Yard(20)) {
    cluster.Get<v1::CreateSessionResponse>(0, kSessions + "CreateSession", request);
    return cluster.HolderOf("yard");
  }

  v1::GetSessionResponse Describe(std::size_t server, const std::string& session = "yard") {
    return cluster.Get<v1::GetSessionResponse>(server, kSessions + "GetSession",
                                               "session: '" + session + "'");
  }
  std::int64_t Count(std::size_t server) { return Describe(server).standing().counters(0).value(); }

  bool Advances(std::size_t server, const std::string& session = "yard") {
    const std::uint64_t start = Describe(server, session).info().tick();
    return WaitUntil([&] { return Describe(server, session).info().tick() > start + 5; });
  }

  Cluster cluster;
};

TEST_F(Failover, ACallToADeadServersSessionWaitsForItsNextHolder) {
  const std::size_t holder = CreateYard();
  cluster.Get<v1::CreateSessionResponse>(holder, kSessions + "ForkSession",
                                         "session: 'scratch' source: 'yard' ephemeral: true");
  const auto first =
      cluster.Get<v1::ApplyResponse>(holder + 1, kApply, kIncrementYard + "request_id: 'first'");
  cluster[holder].process().Signal(SIGKILL);
  cluster[holder].process().Wait();

  EXPECT_GT(cluster.Get<v1::ApplyResponse>(holder + 1, kApply, kIncrementYard + "request_id: 'next'").epoch(),
            first.epoch());
  EXPECT_EQ(cluster.Get<v1::ApplyResponse>(holder + 2, kApply, kIncrementYard + "request_id: 'first'").tick(),
            first.tick());
  EXPECT_EQ(Count(holder + 2), 2);
  EXPECT_TRUE(Advances(holder + 1));
  EXPECT_THAT(cluster.HoldersOf("yard"), SizeIs(1));
  EXPECT_EQ(cluster.Try(holder + 1, kSessions + "GetSession", "session: 'scratch'").code(), grpc::NOT_FOUND);
}

TEST_F(Failover, AServerThatThawsWritesNothingAndJoinsAgain) {
  const std::size_t holder = CreateYard();
  const Link direct = NewLink(cluster[holder].address());
  ASSERT_TRUE(Ask(direct, kApply, "", kIncrementYard).status.ok());
  RawCall stream(direct, kStreams + "Follow", "");
  stream.Write("session: 'yard' credits: 1");
  ASSERT_TRUE(stream.Read());

  cluster[holder].process().Signal(SIGSTOP);
  siginfo_t stopped{};
  ASSERT_EQ(waitid(P_PID, cluster[holder].process().id(), &stopped, WSTOPPED), 0);
  // These wait in its socket, and it reads them as soon as it thaws.
  std::vector<std::future<Reply>> stale;
  while (stale.size() < 8)
    stale.push_back(std::async(std::launch::async, Ask, direct, kApply, "", kIncrementYard));
  const auto taken_over =
      cluster.Get<v1::ApplyResponse>(holder + 1, kApply, kIncrementYard + "request_id: 'new'");
  EXPECT_EQ(Count(holder + 1), 2);
  cluster[holder].process().Signal(SIGCONT);

  for (std::future<Reply>& call : stale) {
    const Reply reply = call.get();
    v1::ApplyResponse response;
    ASSERT_TRUE(reply.status.ok() && response.ParseFromString(reply.bytes)) << reply.status.error_message();
    EXPECT_EQ(response.epoch(), taken_over.epoch());
  }
  EXPECT_EQ(stream.Finish().error_code(), grpc::UNAVAILABLE);
  ASSERT_TRUE(cluster.Settles(holder, 3));
  EXPECT_EQ(cluster.Metric(holder, "carom_cluster_evictions_total"), 1);
  EXPECT_NE(cluster.HolderOf("yard"), holder);
  EXPECT_EQ(Count(holder), 10);
  EXPECT_FALSE(cluster.Get<v1::VerifySessionResponse>(holder, kSessions + "VerifySession", "session: 'yard'")
                   .has_differs_at());

  // What the store has is the new holder's alone, and the old one can take the session back.
  cluster[holder + 1].Stop();
  cluster[holder + 2].Stop();
  EXPECT_EQ(Count(holder), 10);
  EXPECT_TRUE(Ask(direct, kApply, "", kIncrementYard).status.ok());
  EXPECT_TRUE(Advances(holder));
}

TEST_F(Failover, AServerThatHasLostASessionCannotSayThatItIsDeleted) {
  const std::size_t holder = CreateYard(Yard(1) + "paused: true");
  // As an eviction does, which the server has yet to hear of.
  cluster.database().Query("UPDATE carom.sessions SET term = nextval('carom.terms')");
  EXPECT_EQ(cluster.Try(holder, kSessions + "DeleteSession", "session: 'yard'").code(), grpc::UNKNOWN);
  EXPECT_TRUE(WaitUntil([&] { return cluster.Try(holder, kApply, kIncrementYard).status.ok(); }));
}

TEST_F(Failover, StepManyStepsEachSessionOnceWhileOneOfItsServersIsDead) {
  const std::size_t holder = CreateYard(Yard(1) + "paused: true");
  cluster.Get<v1::CreateSessionResponse>(0, kSessions + "CreateSession", "session: 'other' paused: true");
  const std::size_t survivor = cluster.HolderOf("other");
  ASSERT_NE(survivor, holder);
  cluster[holder].process().Signal(SIGKILL);
  cluster[holder].process().Wait();
  const auto reply = cluster.Get<v1::StepManyResponse>(survivor, kSessions + "StepMany",
                                                       "sessions: ['yard', 'other'] ticks: 7");
  EXPECT_THAT(reply.failures(), SizeIs(0));
  for (const char* name : {"yard", "other"}) EXPECT_EQ(Describe(survivor, name).info().tick(), 7);
}

TEST_F(Failover, AHandoverKeepsEveryBitAndReplaysNothing) {
  const std::size_t holder = CreateYard(Yard(10'000));
  ASSERT_TRUE(Advances(holder + 1));
  RawCall stream(NewLink(cluster[holder + 1].address()), kStreams + "Follow", "");
  stream.Write("session: 'yard' credits: 100000");
  v1::Frame last;
  ASSERT_TRUE(last.ParseFromString(stream.Read().value()));
  EXPECT_EQ(cluster[holder].Stop().exit_code, 0);
  while (const std::optional<std::string> bytes = stream.Read()) ASSERT_TRUE(last.ParseFromString(*bytes));
  EXPECT_EQ(stream.Finish().error_code(), grpc::UNAVAILABLE);

  EXPECT_GE(Describe(holder + 1).info().tick(), last.tick());
  ASSERT_TRUE(Advances(holder + 1));
  EXPECT_TRUE(cluster[cluster.HolderOf("yard")].Logs(R"("ticks_replayed":0,)"));
  const auto state = cluster.Get<v1::GetStateResponse>(holder + 1, kSessions + "GetState", "session: 'yard'");

  Cluster undisturbed(1);
  undisturbed.Get<v1::CreateSessionResponse>(0, kSessions + "CreateSession", Yard(10'000) + "paused: true");
  undisturbed.Transcript(0, kSessions + "Step", "session: 'yard' ticks: " + std::to_string(state.tick()));
  EXPECT_EQ(undisturbed.Get<v1::GetStateResponse>(0, kSessions + "GetState", "session: 'yard'").hash(),
            state.hash());
}

TEST_F(Failover, ARollingRestartEndsNoMatch) {
  const auto carom = [&](std::size_t server, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {ProgramPath("carom"), "--server", cluster[server].address()});
    return arguments;
  };
  ASSERT_EQ(RunProgram(carom(0, {"create", "hockey", CAROM_EXAMPLES "/hockey.yaml", "--paused"})).exit_code,
            0);
  Process ada(carom(1, {"bot", "hockey", "--match", "--name", "Ada"}));
  Process bo(carom(2, {"bot", "hockey", "--match", "--name", "Bo"}));
  v1::ListSessionsResponse list;
  ASSERT_TRUE(WaitUntil([&] {
    list = cluster.Get<v1::ListSessionsResponse>(0, kSessions + "ListSessions", "page_token: 'hockey~'");
    return list.sessions_size() == 1 && list.sessions(0).tick() > 30;
  })) << ada.Err();
  const std::string match = list.sessions(0).name();
  const v1::GetSessionResponse before = Describe(0, match);

  for (std::size_t turn = 0, server = cluster.HolderOf(match); turn < 3; ++turn, ++server) {
    const std::uint64_t tick = Describe(server, match).info().tick();
    EXPECT_EQ(cluster[server].Stop().exit_code, 0);
    cluster[server].Restart();
    EXPECT_GE(Describe(server, match).info().tick(), tick);
    // Its clock stands unless both are there.
    ASSERT_TRUE(Advances(server, match));
    const std::size_t holder = cluster.HolderOf(match);
    const auto inputs = [&] {
      return cluster.Metric(holder, R"(carom_inputs_total{outcome="on_time"})") +
             cluster.Metric(holder, R"(carom_inputs_total{outcome="late"})");
    };
    EXPECT_TRUE(WaitUntil([&, start = inputs()] { return inputs() > start; }));
  }
  const v1::GetSessionResponse after = Describe(0, match);
  EXPECT_GT(after.info().epoch(), before.info().epoch());
  ASSERT_THAT(after.members(), AllOf(SizeIs(2), Each(Property(&v1::Member::connected, true))));
  for (const int i : {0, 1}) EXPECT_EQ(after.members(i).DebugString(), before.members(i).DebugString());
  EXPECT_TRUE(ada.IsRunning() && bo.IsRunning()) << ada.Err() << bo.Err();
}

TEST_F(Failover, AnOutageOfTheDatabaseStopsServiceAndMovesNothing) {
  const std::size_t holder = CreateYard();
  cluster.Get<v1::CreateSessionResponse>(0, kSessions + "CreateSession",
                                         "session: 'scratch' ephemeral: true");
  const std::uint64_t epoch = cluster.Get<v1::ApplyResponse>(holder, kApply, kIncrementYard).epoch();
  RawCall stream(NewLink(cluster[holder + 1].address()), kStreams + "Follow", "");
  stream.Write("session: 'yard' credits: 100000");
  ASSERT_TRUE(stream.Read());

  cluster.database().Stop(Postgres::Shutdown::kImmediate);
  EXPECT_EQ(stream.Finish().error_message(), "the server has lost touch with its cluster");
  EXPECT_THAT(HttpGet(cluster[holder].http_address(), "/healthz"), StartsWith("HTTP/1.1 503"));
  EXPECT_THAT(HttpGet(cluster[holder].http_address(), "/livez"), StartsWith("HTTP/1.1 200"));
  auto waiting = std::async(std::launch::async, [&] { return Count(holder); });
  cluster.database().Start();

  EXPECT_EQ(waiting.get(), 1);
  for (std::size_t server = 0; server < 3; ++server) {
    ASSERT_TRUE(cluster.Settles(server, 3));
    EXPECT_EQ(cluster.Metric(server, "carom_cluster_evictions_total"), 0);
    EXPECT_THAT(cluster[server].Log(), Not(HasSubstr(Postgres::kPassword)));
  }
  EXPECT_EQ(cluster.Get<v1::ApplyResponse>(holder + 1, kApply, kIncrementYard).epoch(), epoch);
  EXPECT_TRUE(Advances(holder + 2));
  EXPECT_TRUE(Advances(holder + 2, "scratch"));
}

TEST(ClusterStart, AWrongUrlIsExplainedWithoutItsPassword) {
  const Postgres database;
  const DeadAddress nobody;
  const std::string host = "127.0.0.1:" + std::to_string(database.port());
  const auto complaint = [](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {ProgramPath("caromd"), "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"});
    const Outcome outcome = RunProgram(flags);
    EXPECT_NE(outcome.exit_code, 0);
    EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("hush")));
    return outcome.err;
  };
  EXPECT_THAT(complaint({"--store", "postgresql://carom:hush@" + host + "/carom"}),
              HasSubstr("authentication failed"));
  EXPECT_THAT(complaint({"--store", database.url() + "x"}), HasSubstr("does not exist"));
  EXPECT_THAT(complaint({"--store", "postgres://carom:hush@" + nobody.address()}), HasSubstr("refused"));
  EXPECT_THAT(complaint({"--store", "postgresql://carom:hush%zz@" + host}), HasSubstr("URL"));
  EXPECT_THAT(complaint({"--store", "mysql://carom:hush@" + host}), HasSubstr("postgresql://"));
  EXPECT_THAT(complaint({"--store", "memory", database.url()}), HasSubstr("must follow --store"));
  EXPECT_THAT(complaint({"--store", "memory", "--stroe=" + database.url()}),
              HasSubstr("must follow --store"));
}

TEST(ClusterStart, AServerThatOthersCannotReachIsNamed) {
  Cluster cluster(1);
  const DeadAddress nobody;
  const Server hidden(
      {"--store", cluster.database().url(), "--advertise", nobody.address(), "--name", "attic"});
  for (const char* name : {"a", "b"})
    cluster.Get<v1::CreateSessionResponse>(0, kSessions + "CreateSession",
                                           std::string("session: '") + name + "'");
  EXPECT_EQ(cluster.Metric(0, "carom_sessions"), 2);
  EXPECT_THAT(cluster.Try(0, kSessions + "ListSessions", "").status.error_message(),
              HasSubstr("\"attic\" cannot be reached at " + nobody.address()));
}

}  // namespace
}  // namespace carom::test
