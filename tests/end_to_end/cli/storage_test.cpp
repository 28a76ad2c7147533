// Ephemeral sessions, verify, and what a user is told across a crash and on a full disk.
#include <csignal>

#include "tests/end_to_end/cli/cli_fixture.h"
#include "tests/support/faulty_disk.h"

namespace carom::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kRoom = R"(
colliders: [{sphere: {radius: 5}, hollow: true}]
particles: [{count: 10, spread: [1, 1, 1], speed: 20}]
)";

// A base, so that the disk is there before the server.
struct WithDisk {
  FaultyDisk disk;
};

class CliStorage : protected WithDisk, public CliTest {
 protected:
  CliStorage() : CliTest({"--store", disk.store()}, FaultyDisk::environment()) { Create(kRoom); }

  [[nodiscard]] static bool Prints(const Process& process, const std::string& text) {
    return WaitUntil([&] { return process.Out().find(text) != std::string::npos; });
  }
};

TEST_F(CliStorage, EphemeralSessionsAreMarkedAndEndWithTheServer) {
  const std::string snapshot = folder_.path() / "s.carom";
  Ok({"save", "s", snapshot});
  Ok({"create", "created", folder_.Write("room.yaml", kRoom), "--ephemeral"});
  Ok({"fork", "s", "forked", "--ephemeral"});
  Ok({"restore", "restored", snapshot, "--ephemeral"});
  for (const std::string name : {"created", "forked", "restored"}) {
    EXPECT_THAT(Ok({"list"}), ContainsRegex(name + " [^\n]* ephemeral "));
    EXPECT_THAT(Ok({"info", name}), HasSubstr("storage    ephemeral\n"));
  }
  EXPECT_THAT(Ok({"info", "s"}), HasSubstr("storage    stored\n"));
  EXPECT_EQ(Json::parse(Ok({"watch", "forked", "--seconds", "0.01", "--json"})).at("ephemeral"), true);
  ExpectFailure(Try({"verify", "forked"}), 1, "is in no store");

  server_.Restart();
  const Json sessions = Json::parse(Ok({"list", "--json"})).at("sessions");
  ASSERT_EQ(sessions.size(), 1);
  EXPECT_EQ(sessions[0].at("name"), "s");
}

TEST_F(CliStorage, VerifySaysHowFarItRan) {
  Ok({"step", "s", "20"});
  Ok({"impulse", "s", "1", "1,0,0"});
  Ok({"step", "s", "30"});
  const std::string hash = State().at("hash");
  EXPECT_EQ(Ok({"verify", "s"}),
            "ran 50 ticks and 1 batch, from the checkpoint at tick 0 to tick 50\n"
            "every tick agrees with the journal, and the hash is " +
                hash + "\n");
  EXPECT_EQ(Json::parse(Ok({"verify", "s", "--json"})),
            Json({{"first_tick", 0}, {"last_tick", 50}, {"ticks", 50}, {"batches", 1}, {"hash", hash}}));
}

TEST_F(CliStorage, AFullDiskIsNamedWithWhatBecameOfTheChange) {
  Process watch(Carom({"watch", "s"}), environment());
  disk.Set(DiskFault::kFull);
  const Outcome unknown = Try({"spawn", "s", "--position", "3,0,0"});
  ExpectFailure(unknown, 1, "the store cannot be written: ");
  EXPECT_THAT(unknown.err,
              testing::AllOf(HasSubstr("the outcome is unknown"), Not(HasSubstr("nothing was"))));
  for (const Arguments& change : {Arguments{"spawn", "s"}, {"step", "s", "1"}, {"fork", "s", "copy"}}) {
    const Outcome refused = Try(change);
    EXPECT_EQ(refused.exit_code, 1);
    EXPECT_THAT(refused.err,
                testing::MatchesRegex("carom: the store cannot be written: [^;]*; nothing was done\n"));
  }
  ASSERT_TRUE(WaitUntil([&] { return Info().at("stalled") == true; }));
  EXPECT_THAT(Ok({"list"}), HasSubstr("stalled  cannot be written"));
  EXPECT_TRUE(Prints(watch, "stalled: the store cannot be written\n"));

  disk.Set(DiskFault::kNone);
  ASSERT_TRUE(WaitUntil([&] { return Info().at("stalled") == false; }));
  std::string id = unknown.err.substr(unknown.err.rfind(' ') + 1);
  id.pop_back();
  EXPECT_EQ(Ok({"spawn", "s", "--position", "3,0,0", "--request-id", id}), "tick 0: spawned particle 11\n");
  EXPECT_EQ(Info().at("particle_count"), 11);
}

TEST_F(CliStorage, AStepGoesOnAfterACrashAndTakesNoTickTwice) {
  Ok({"fork", "s", "twin", "--ephemeral", "--paused"});
  Ok({"step", "twin", "200000"});
  const Json hash = Json::parse(Ok({"state", "twin", "--json"})).at("hash");
  const Arguments command{"step", "s", "200000", "--request-id", "r"};
  Process step(Carom(command), environment());
  ASSERT_TRUE(WaitUntil([&] { return Info().at("tick") > 20000; }));
  server_.Restart();
  EXPECT_EQ(step.Wait().out, "tick 200000\n");
  server_.Restart();
  EXPECT_EQ(Ok(command), "tick 200000\n");
  EXPECT_EQ(State().at("hash"), hash);
}

TEST_F(CliStorage, AWatchingSpectatorKeepsItsPlaceThroughACrash) {
  Process watch(Carom({"watch", "s", "--name", "Ann", "--type", "impact", "--json"}), environment());
  Ok({"resume", "s"});
  ASSERT_TRUE(Prints(watch, "impact"));
  Ok({"pause", "s"});
  server_.Restart();
  ASSERT_TRUE(WaitUntil([&] { return Info().at("viewer_count") == 1; }));
  EXPECT_THAT(Ok({"info", "s"}), HasSubstr("spectator  \"Ann\" (member 1)\n"));
  Ok({"spawn", "s", "--position", "3,0,0", "--speed", "20"});
  Ok({"resume", "s"});
  ASSERT_TRUE(Prints(watch, R"("particle":11)"));

  watch.Signal(SIGINT);
  const Outcome outcome = watch.Wait();
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "carom: events may be missing at 1 reconnection\n");
  EXPECT_EQ(ParseLines(outcome.out).back().at("reconnects"), 1);
}

}  // namespace
}  // namespace carom::test
