// What comes back after a crash, and after a clean stop.
#include <random>

#include "tests/persistence/stored_game.h"

namespace carom::server {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

enum class End { kCrash, kStop };

// Scores, puts respawns and removals off, ends rounds and restarts them.
const std::string kBusyGame = R"(
  colliders { name: 'room' box { half_extents: [2, 2, 2] } hollow: true }
  colliders { name: 'goal' sphere { radius: 0.7 } sensor: true }
  colliders { name: 'pit' sphere { radius: 0.5 } position: [1, 1, 1] sensor: true }
  particles { count: 12 spread: [1.5, 1.5, 1.5] speed: 3 radius: 0.1 group: 'ball' }
  emitters { rate: 3 particle { position: [-1, 1, 0] speed: 2 lifetime: 2 } }
  counters { name: 'points' }
  rules { when { event: ENTER collider: 'goal' group: 'ball' } add { counter: 'points' }
          respawn { after: 0.7 position: [1.5, 0, 0] velocity: [-2, 0.3, 0] } }
  rules { when { event: ENTER collider: 'pit' } remove { after: 0.4 } }
  rules { when { counter: 'points' reaches: 25 } end_round { winner: 'all' restart_after: 0.5 } }
)";

class Recovery : public StoredGame, public ::testing::WithParamInterface<End> {
 protected:
  void Restart() { GetParam() == End::kCrash ? CrashAndRecover() : StopAndRecover(); }
  Answer<v1::CreateSessionResponse> CreateAs(const std::string& fields) {
    return Drain<v1::CreateSessionResponse>(*Start(&SessionsHandler::CreateSession, fields));
  }
  v1::StepManyResponse StepMany(const std::string& fields) {
    return Drain<v1::StepManyResponse>(*Start(&StepManyHandler::StepMany, fields)).last();
  }
};

INSTANTIATE_TEST_SUITE_P(After, Recovery, ::testing::Values(End::kCrash, End::kStop),
                         [](const auto& end) { return end.param == End::kCrash ? "Crash" : "Stop"; });

TEST_P(Recovery, KeepsAScriptWithItsStateItsInboxAndItsFailure) {
  const std::string scene = kBusyGame + R"(
    seats { name: 'a' messages { rate: 100 } }
    script { source: "function on_start() state.n = 0 carom.after(0.2, '') end "
                     "function on_event(e) assert(e.text ~= 'fail') state.n = state.n + math.random() end "
                     "function on_timer() carom.apply{spawn = {velocity = {state.n % 3, 1, 0}, lifetime = 1}} carom.after(0.2, '') end" })";
  CreateAs("session: 'twin' paused: true ephemeral: true scene {" + scene + "}").last();
  Create(scene).last();
  const auto send = [&](const std::string& text, const std::string& name) {
    Apply("commands { act { seat: 'a' intent { message: '" + text + "' } } }", name).last();
  };
  for (const std::string name : {"s", "twin"}) {
    Step(50, "", name).last();
    send("hello", name);
  }
  Step(30, "", "twin").last();
  send("fail", "twin");
  EXPECT_FALSE(Step(5, "", "twin").status.ok());
  const std::string future = Save(host, "twin");

  Restart();
  Step(30).last();
  send("fail", "s");
  EXPECT_FALSE(Step(5).status.ok());
  Restart();
  EXPECT_TRUE(Save(host, "s") == future);
  EXPECT_THAT(Describe().info().stop_reason(), ::testing::StartsWith("the script failed: line 1"));
  EXPECT_FALSE(Describe().info().has_diverged_at());
}

TEST_P(Recovery, GivesTheSameSnapshotAndTheSameFuture) {
  CreateAs("session: 'twin' paused: true ephemeral: true scene {" + kEverything + "}").last();
  Create(kEverything).last();
  for (const std::string name : {"s", "twin"}) {
    Step(70, "", name).last();
    Apply(kLateCommands, name).last();
    Apply(kScheduled, name).last();
  }
  const std::string before = Save(host, "s");
  const std::uint64_t epoch = State().epoch();
  Step(60, "", "twin").last();
  const std::string future = Save(host, "twin");

  Restart();
  EXPECT_THAT(Names(), ElementsAre("s"));
  EXPECT_TRUE(Save(host, "s") == before);
  EXPECT_GT(State().epoch(), epoch);
  EXPECT_FALSE(Describe().info().has_diverged_at());
  Step(60).last();
  EXPECT_TRUE(Save(host, "s") == future);
}

TEST_P(Recovery, OfAGameAtAnyTickHasWhatItsRulesHadPutOff) {
  std::mt19937 random(11);
  Create(kBusyGame).last();
  int resets = 0;
  for (int turn = 0; turn < 40; ++turn) {
    if (!Step(1 + random() % 90).status.ok()) ++resets;
    if (turn % 3 == 0) Command("spawn { position: [0, 1.5, 0] velocity: [0, -1, 0] group: 'ball' }").last();
    if (turn % 7 == 0) StopAndRecover();
    if (turn % 2 == 0) continue;
    const std::string before = Save(host, "s");
    Restart();
    ASSERT_TRUE(Save(host, "s") == before) << turn;
  }
  EXPECT_GT(resets, 0);
  EXPECT_FALSE(Describe().info().has_diverged_at());
}

TEST_P(Recovery, KeepsTheClockAndWhatTheSessionWasMadeWith) {
  const std::string request = "session: 's' request_id: 'make' scene { labels { key: 'a' value: 'b' } }";
  CreateAs(request).last();
  const std::uint64_t tick = Command("set_clock { time_scale: 4 }").last().tick();
  Create("", "still").last();
  Restart();
  const v1::SessionInfo info = Describe().info();
  EXPECT_FALSE(info.paused() || info.ephemeral());
  EXPECT_GE(info.tick(), tick);
  EXPECT_EQ(info.time_scale(), 4);
  EXPECT_THAT(info.labels(), ElementsAre(Pair("a", "b")));
  EXPECT_TRUE(test::WaitUntil([&] { return Describe().info().tick() > info.tick(); }));
  EXPECT_TRUE(Describe("still").info().paused());
  EXPECT_TRUE(CreateAs(request).status.ok());
  EXPECT_THAT(Create(""), Refused(Code::kAlreadyExists, "session:"));
}

TEST_P(Recovery, KeepsRequestIdsAndTheirOutcomes) {
  const std::string spawn = "request_id: 'spawn' commands { spawn {} }";
  const std::string later = "request_id: 'later' at_tick: 20 commands { spawn { position: [1, 0, 0] } }";
  const std::string doomed = "request_id: 'doomed' at_tick: 5 commands { remove { ids: 9 } }";
  Create("").last();
  const v1::ApplyResponse first = Apply(spawn).last();
  Apply(later).last();
  Apply(doomed).last();
  Step(10).last();
  Restart();
  EXPECT_EQ(Apply(spawn).last().SerializeAsString(), first.SerializeAsString());
  EXPECT_THAT(Apply("request_id: 'spawn'"), Refused(Code::kInvalidArgument, "request_id:"));
  EXPECT_THAT(Apply(doomed), Refused(Code::kNotFound, "commands[0].remove.ids:"));
  EXPECT_TRUE(Apply(later).last().scheduled());
  Step(10).last();
  Restart();
  EXPECT_EQ(Apply(later).last().results(0).first_particle(), 2);
  EXPECT_THAT(Ids(), ElementsAre(1, 2));
}

TEST_P(Recovery, KeepsSeatsAndAppliesNoInputTwice) {
  const std::string shot = "inputs { sequence: 4 intent { spawn {} } }";
  Create(kTable).last();
  const v1::Ticket left = Join("name: 'Ada' request_id: 'join'", Guest("a")).last();
  const v1::Ticket gone = Join().last();
  Leave(gone).last();
  const Stream stream = Play(left, shot);
  stream.Next();
  Step(30).last();
  ASSERT_THAT(Ids(), ElementsAre(1, 2, 3));

  Restart();
  ASSERT_EQ(Describe().members_size(), 1);
  EXPECT_EQ(Describe().members(0).name(), "Ada");
  EXPECT_FALSE(Describe().members(0).connected());
  EXPECT_EQ(Join("name: 'Ada' request_id: 'join'", Guest("a")).last().key(), left.key());
  EXPECT_EQ(Play(gone).End().code, Code::kFailedPrecondition);
  EXPECT_EQ(Join().last().member().id(), 3);
  const Stream again = Play(left, shot);
  const v1::Frame frame = again.Next();
  ASSERT_EQ(frame.acks_size(), 1);
  EXPECT_EQ(frame.acks(0).result().first_particle(), 3);
  Step(1).last();
  EXPECT_THAT(Ids(), ElementsAre(1, 2, 3));
  again.Send("inputs { sequence: 5 intent { spawn {} } }");
  Step(1).last();
  EXPECT_THAT(Ids(), ElementsAre(1, 2, 3, 4));
}

TEST_P(Recovery, GivesANewKeyItsOwnSequence) {
  Create(kTable).last();
  const Stream old = Play(Join("", Guest("a", "ada")).last(), "inputs { sequence: 9 intent { spawn {} } }");
  old.Next();
  Step(30).last();
  const v1::Ticket renewed = Join("", Guest("a", "ada")).last();
  Restart();
  const Stream stream = Play(renewed, "inputs { sequence: 1 intent { spawn {} } }");
  stream.Next();
  Step(1).last();
  EXPECT_THAT(Ids(), ElementsAre(1, 2, 3, 4));
}

TEST_P(Recovery, StillStartsABrokenRoundOver) {
  Create(kTable + "lobby { min_players: 2 }").last();
  const v1::Ticket stays = Join().last();
  const v1::Ticket goes = Join().last();
  const std::vector streams{Play(stays), Play(goes)};
  Step(5).last();
  Leave(goes).last();
  Restart();
  EXPECT_EQ(State().tick(), 5);
  const std::vector refilled{Play(stays), Play(Join().last())};
  EXPECT_TRUE(test::WaitUntil([&] { return State().tick() == 0; }));
}

TEST_P(Recovery, KnowsAGameFromASessionThatHasRun) {
  for (const std::string name : {"s", "ran"}) Create(kTable, name).last();
  Step(5).last();
  Apply("commands { set_clock { paused: false } }", "ran").last();
  Apply("commands { set_clock { paused: true } } ", "ran").last();
  Apply("commands { reset {} }", "ran").last();
  const std::string secret = Match("unlisted: true").last().session();
  Restart();
  EXPECT_TRUE(Describe().info().is_game());
  EXPECT_FALSE(Describe("ran").info().is_game());
  EXPECT_TRUE(Describe(secret).info().unlisted());
  EXPECT_NE(Match().last().session(), secret);
}

TEST_P(Recovery, KeepsAnEarlyStartAndItsLock) {
  UseFakeClock();
  Create(SeatsWith(4, "min_players: 4 min_to_continue: 2 early_start: true lock_seats: true")).last();
  const std::vector tickets{Match().last(), Match().last()};
  const std::string match = tickets[0].session();
  std::vector streams{Play(tickets[0]), Play(tickets[1])};
  for (const v1::Ticket& ticket : tickets) Ready(ticket).last();
  Advance(std::chrono::seconds(1));
  Apply("commands { change_counter { name: 'a' set: 7 } }", match).last();
  streams.clear();
  Restart();
  EXPECT_TRUE(Describe(match).info().locked());
  EXPECT_EQ(Describe(match).info().players_needed(), 2);
  EXPECT_EQ(Play(tickets[0]).Next().standing().counters(0).value(), 7);
}

TEST_P(Recovery, StillKeepsALeaversScoreFromANewcomer) {
  Create(SeatsWith(2, "")).last();
  const v1::Ticket leaver = Join().last();
  Play(leaver).Next();
  Command("change_counter { name: 'a' set: 7 }").last();
  Leave(leaver).last();
  const v1::Ticket newcomer = Join().last();
  Restart();
  EXPECT_EQ(Count(), 7);
  EXPECT_EQ(Play(newcomer).Next().standing().counters(0).value(), 1);
  Command("change_counter { name: 'a' set: 3 }").last();
  Restart();
  EXPECT_EQ(Play(newcomer).Next().standing().counters(0).value(), 3);
}

TEST_P(Recovery, KeepsMatchesUnlessTheirGameIsEphemeral) {
  const std::string scene = " paused: true scene {" + kTable + "}";
  CreateAs("session: 'kept'" + scene).last();
  CreateAs("session: 'brief' ephemeral: true" + scene).last();
  const auto match = [&](const std::string& game) {
    return Drain<v1::Ticket>(*Start(&LobbyHandler::JoinOrCreate, "session: '" + game + "'")).last().session();
  };
  const std::string kept = match("kept");
  EXPECT_TRUE(Describe(match("brief")).info().ephemeral());
  Restart();
  EXPECT_THAT(Names(), ElementsAre("kept", kept));
  EXPECT_EQ(match("kept"), kept);
}

TEST_P(Recovery, LeavesOutWhatWasDeletedOrHasExpired) {
  UseFakeClock();
  Create(kRally).last();
  Delete().last();
  Create("particles { count: 3 }").last();
  Create("", "deleted").last();
  Delete("deleted").last();
  CreateAs("session: 'idle' idle_timeout: 0.01").last();
  Advance(std::chrono::milliseconds(10));
  ASSERT_THAT(Names(), ElementsAre("s"));
  Step(1).last();
  Restart();
  EXPECT_THAT(Names(), ElementsAre("s"));
  EXPECT_THAT(Ids(), ElementsAre(1, 2, 3));
}

TEST_P(Recovery, KeepsAResetToAForkAndRepeatsNoStepMany) {
  const std::string back =
      R"(sessions: 's' resets { reset { snapshot: 'held' seed: 3 } } ticks: 90 events {})";
  Create(kRally + "emitters { rate: 5 particle { speed: 1 position: [1, 1, 1] } }").last();
  Step(7).last();
  Drain<v1::CreateSessionResponse>(
      *Start(&SessionsHandler::ForkSession, "source: 's' session: 'held' paused: true"))
      .last();
  Step(100).last();
  const v1::StepManyResponse first = StepMany(back + " request_id: 'one'");
  ASSERT_THAT(first.failures(), IsEmpty());
  ASSERT_FALSE(first.events().rows().empty());
  const std::string before = Save(host, "s");

  Restart();
  EXPECT_TRUE(Save(host, "s") == before);
  Step(1).last();
  const v1::StepManyResponse repeated = StepMany(back + " request_id: 'one'");
  EXPECT_EQ(State().tick(), 98);
  EXPECT_NE(repeated.events_dropped(), first.events_dropped());
  EXPECT_THAT(StepMany(back + " request_id: 'two'").failures(), IsEmpty());
  EXPECT_TRUE(Save(host, "s") == before);
}

TEST_P(Recovery, RepeatsWhatRepliesHadToAdmit) {
  const std::string create = "session: 's' paused: true request_id: 'one' scene {" + kSlot + kNoRoom + "}";
  const std::string step = "sessions: 's' request_id: 'two' ticks: 2 resets { reset {} }";
  ASSERT_EQ(CreateAs(create).last().overlapping(), 2);
  v1::StepManyResponse first = StepMany(step);
  ASSERT_EQ(first.shortfalls_size(), 1);

  Restart();
  EXPECT_EQ(CreateAs(create).last().overlapping(), 2);
  const v1::StepManyResponse repeated = StepMany(step);
  first.set_epochs(repeated.epochs());
  EXPECT_EQ(repeated.DebugString(), first.DebugString());
}

TEST_F(StoredGame, ACleanStopLeavesNothingToReplay) {
  Create(kRally).last();
  Step(50).last();
  EXPECT_EQ(Verify().last().ticks(), 50);
  StopAndRecover();
  EXPECT_EQ(Verify().last().ticks(), 0);
}

TEST_F(StoredGame, TheJournalIsTrimmedBehindCheckpoints) {
  Create(kRally).last();
  for (int i = 0; i < 8; ++i) Step(40'000).last();
  // A tick takes four bytes of a journal that may grow to 256 KiB.
  EXPECT_TRUE(
      test::WaitUntil([&] { return Step(1).last().tick() - Verify().last().first_tick() < 100'000; }));
  const std::string before = Save(host, "s");
  CrashAndRecover();
  EXPECT_TRUE(Save(host, "s") == before);
}

TEST_F(StoredGame, JoinsAloneLeadToACheckpoint) {
  Create(kTable).last();
  const prometheus::Counter& checkpoints = host.metrics.store_checkpoints;
  // Each rejoin adds a place with a new key to the journal, and changes nothing else.
  OutboxPtr last;
  for (int i = 0; i < 2000; ++i)
    last = Start(&LobbyHandler::Join, "session: 's'", Guest("a", std::string(200, 'a')));
  const v1::Ticket ticket = Drain<v1::Ticket>(*last).last();
  EXPECT_TRUE(test::WaitUntil([&] { return checkpoints.Value() >= 2; }));
  CrashAndRecover();
  EXPECT_NO_THROW(Play(ticket).Next());
}

TEST_F(StoredGame, ALargeLastBatchLeadsToACheckpointThoughNothingFollows) {
  Create("").last();
  std::string commands;
  for (int i = 0; i < 1000; ++i)
    commands += "commands { set_metadata { entries { key: 'k' value: '" + std::string(500, 'v') + "' } } }";
  Apply(commands).last();
  EXPECT_TRUE(test::WaitUntil([&] { return host.metrics.store_checkpoints.Value() >= 2; }));
}

TEST_F(StoredGame, MeshesThatFittedOneAfterAnotherComeBack) {
  const Capacity one_triangle{.threads = 2, .memory = {.mesh_bytes = 100}};
  CrashAndRecover(one_triangle);
  Create("").last();
  Command("add_collider { " + kTriangle + " }").last();
  Command("remove_collider { id: 1 }").last();
  Command("add_collider { mesh { vertices: [0, 0, 0, 2, 0, 0, 0, 0, 2] triangles: [0, 1, 2] } }").last();
  CrashAndRecover(one_triangle);
  EXPECT_EQ(Describe().setting().colliders(0).id(), 2);
}

TEST_F(StoredGame, EmittersThatLackedMemoryLackItInTheReplayToo) {
  CrashAndRecover({.threads = 2, .memory = {.bytes = std::size_t{4} << 20}});
  Create("emitters { rate: 6000 particle { speed: 1 } }" + kBallsPass).last();
  Step(60).last();
  ASSERT_GT(Describe().info().cut_short(), 0);
  const std::string hash = State().hash();
  CrashAndRecover();
  EXPECT_EQ(State().hash(), hash);
}

TEST_F(StoredGame, AFullServerGetsEverySessionBack) {
  const Capacity small{.threads = 2, .memory = {.bytes = std::size_t{16} << 20}};
  CrashAndRecover(small);
  Create(kBallsPass).last();
  while (Command("spawn { count: 60 }").status.ok()) {
  }
  const std::uint64_t count = Describe().info().particle_count();
  running.reset();
  Boot(small);
  AwaitRecovery();
  EXPECT_EQ(Describe().info().particle_count(), count);
}

TEST_F(StoredGame, ASessionThatDoesNotFitWaitsForALargerServer) {
  Create(kBallsPass).last();
  Command("spawn { count: 500 }").last();
  Create("", "small").last();
  CrashAndRecover({.threads = 2, .memory = {.particles = 100}});
  EXPECT_THAT(Step(1), Refused(Code::kResourceExhausted, "session: \"s\" is set aside: "));
  EXPECT_THAT(Create(""), Refused(Code::kAlreadyExists, "session: \"s\" exists already, and is set aside"));
  EXPECT_THAT(Names(), ElementsAre("s", "small"));
  CrashAndRecover();
  EXPECT_EQ(Ids().size(), 500);
}

}  // namespace
}  // namespace carom::server
