// How matches start, go on, lock and begin again, and what their newcomers see.
#include <chrono>
#include <string>
#include <vector>

#include "tests/lobby/hosted_game.h"

namespace carom::server {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::int64_t> ScoresIn(const v1::Standing& standing) {
  std::vector<std::int64_t> scores;
  for (const auto& counter : standing.counters()) scores.push_back(counter.value());
  return scores;
}

class Matches : public HostedGame {
 protected:
  Matches() { HostedGame::UseFakeClock(); }

  // Creates the game, and plays in its first match with so many players.
  void Begin(const std::string& scene, int players) {
    Create(scene).last();
    for (int i = 0; i < players; ++i) Enter(Match().last());
    Advance(1s);
  }
  // Returns the player's first frame.
  v1::Frame Enter(const v1::Ticket& ticket) {
    tickets.push_back(ticket);
    streams.push_back(Play(ticket));
    return streams.back().Next();
  }
  const std::string& match() const { return tickets.at(0).session(); }
  v1::SessionInfo Info() {
    Advance();
    return Describe(match()).info();
  }
  void Do(const std::string& command) { Apply("commands { " + command + " }", match()).last(); }
  void Score(const std::string& seat, int points) {
    Do(fmt::format("change_counter {{ name: '{}' set: {} }}", seat, points));
  }

  std::vector<v1::Ticket> tickets;
  std::vector<Stream> streams;
};

TEST_F(Matches, AMatchGoesOnWithFewerThanItStartedWith) {
  Begin(SeatsWith(4, "min_players: 4 min_to_continue: 2"), 3);
  EXPECT_EQ(Info().players_needed(), 1);
  EXPECT_EQ(Info().tick(), 0);
  Enter(Match().last());
  Advance(1s);
  Leave(tickets[3]).last();
  streams[2].Drop();
  Advance(1s);
  EXPECT_EQ(Info().tick(), 20);
  Do("reset {}");
  EXPECT_FALSE(Info().waiting());

  streams[1].Drop();
  EXPECT_EQ(Info().players_needed(), 1);
  Advance(5s);
  EXPECT_EQ(Info().players_needed(), 3);
}

TEST_F(Matches, ANewcomerGetsNoneOfTheLeaversScoreAndTheOthersKeepTheirs) {
  Begin(SeatsWith(4, "min_players: 2"), 3);
  Score("a", 5);
  Score("b", 7);
  Do("change_seat { status: 'You are out' }");
  Leave(tickets[1]).last();
  const v1::Frame first = Enter(Match().last());
  EXPECT_EQ(first.standing().seats(0).status(), "You are out");
  EXPECT_EQ(first.standing().seats(1).status(), "");
  EXPECT_EQ(tickets.back().member().seat(), "b");
  EXPECT_THAT(ScoresIn(first.standing()), ElementsAre(5, 1, 1, 1));
  EXPECT_EQ(first.tick(), 10);

  Score("b", 3);
  streams.back().Drop();
  EXPECT_THAT(ScoresIn(Enter(v1::Ticket(tickets.back())).standing()), ElementsAre(5, 3, 1, 1));
}

TEST_F(Matches, ABrokenMatchIsResetBeforeANewcomerSeesItEvenIfItStillWaits) {
  Begin(SeatsWith(4, "min_players: 4"), 4);
  Score("a", 7);
  Do("end_round { winner: 'd' }");
  Leave(tickets[2]).last();
  Leave(tickets[3]).last();
  EXPECT_TRUE(Info().round_over());
  const v1::Frame first = Enter(Match().last());
  EXPECT_EQ(tickets.back().session(), match());
  EXPECT_FALSE(first.standing().over());
  EXPECT_THAT(ScoresIn(first.standing()), ElementsAre(1, 1, 1, 1));
  EXPECT_EQ(first.info().players_needed(), 1);
}

TEST_F(Matches, AnEmptiedMatchStartsOverButASessionThatIsNoMatchGoesOn) {
  Begin(kTable, 1);
  Score("points", 7);
  Leave(tickets[0]).last();
  EXPECT_THAT(ScoresIn(Enter(Match().last()).standing()), ElementsAre(0));
  EXPECT_EQ(tickets.back().session(), match());

  Enter(Join().last());
  Step(1).last();
  Command("change_counter { name: 'points' set: 7 }").last();
  Leave(tickets.back()).last();
  EXPECT_THAT(ScoresIn(Enter(Join().last()).standing()), ElementsAre(7));
}

TEST_F(Matches, APlayerWhoJoinsAFinishedRoundByNameBeginsTheNextButASpectatorDoesNot) {
  Begin(SeatsWith(4, "min_players: 2"), 2);
  Do("end_round { winner: 'c' }");
  EXPECT_TRUE(Enter(Join("spectator: true", {}, match()).last()).standing().over());
  EXPECT_FALSE(Enter(Join("", {}, match()).last()).standing().over());
}

TEST_F(Matches, LockedSeatsTakeBackTheirHoldersAndOpenBetweenRounds) {
  Create(SeatsWith(4, "min_players: 2 lock_seats: true")).last();
  Enter(Match("", Guest("a", "ann")).last());
  EXPECT_FALSE(Info().locked());
  Enter(Match().last());
  Advance(1s);
  streams[1].Until([](const v1::Frame& frame) { return frame.info().locked(); });
  EXPECT_THAT(Join("", {}, match()), Refused(Code::kResourceExhausted, "this round has started"));
  EXPECT_THAT(List("free_seat: true"), IsEmpty());
  EXPECT_NE(Match().last().session(), match());
  EXPECT_TRUE(Join("spectator: true", {}, match()).status.ok());

  Score("a", 4);
  streams[0].Drop();
  EXPECT_THAT(ScoresIn(Enter(Match("", Guest("a", "ann")).last()).standing()), ElementsAre(4, 1, 1, 1));
  Do("end_round {}");
  EXPECT_FALSE(Info().locked());
  Enter(Join("", {}, match()).last());
  Advance(1s);
  EXPECT_TRUE(Info().locked());
  EXPECT_EQ(Info().seats_taken(), 3);
}

TEST_F(Matches, PlayersMayAgreeToStartEarly) {
  Begin(SeatsWith(4, "min_players: 4 min_to_continue: 2 early_start: true"), 1);
  EXPECT_FALSE(Info().takes_ready());
  EXPECT_EQ(Ready(tickets[0]).status.code, Code::kFailedPrecondition);
  EXPECT_TRUE(Enter(Match().last()).info().takes_ready());
  Ready(tickets[0]).last();
  const v1::Frame frame = streams[1].Until([](const v1::Frame& seen) { return seen.has_roster(); });
  EXPECT_TRUE(frame.roster().players(0).ready());
  EXPECT_FALSE(frame.roster().players(1).ready());
  EXPECT_EQ(Ready(Join("spectator: true", {}, match()).last()).status.code, Code::kPermissionDenied);
  EXPECT_TRUE(Info().waiting());

  Ready(tickets[1]).last();
  Advance(1s);
  EXPECT_EQ(Info().tick(), 10);
  EXPECT_FALSE(Info().takes_ready());
  EXPECT_FALSE(Describe(match()).members(0).ready());
}

TEST_F(Matches, AnotherRoundBeginsOnceEveryConnectedPlayerHasAgreed) {
  Begin(SeatsWith(3, "min_players: 2"), 3);
  EXPECT_EQ(Ready(tickets[0]).status.code, Code::kFailedPrecondition);
  Score("a", 7);
  Do("end_round { winner: 'a' }");
  streams[0].Until([](const v1::Frame& frame) { return frame.info().takes_ready(); });
  Ready(tickets[0]).last();
  Ready(tickets[1]).last();
  EXPECT_TRUE(Info().round_over());
  streams[2].Drop();
  EXPECT_FALSE(Info().round_over());
  EXPECT_EQ(Count(0, match()), 1);
  EXPECT_FALSE(Describe(match()).members(0).ready());
}

TEST_F(Matches, AnotherRoundWaitsForTheVoteOfOneWhomItNeeds) {
  Begin(SeatsWith(2, "min_players: 2"), 2);
  Do("end_round { winner: 'b' }");
  streams[0].Until([](const v1::Frame& frame) { return frame.info().takes_ready(); });
  Ready(tickets[0]).last();
  streams[1].Drop();
  EXPECT_TRUE(Info().round_over());
  EXPECT_EQ(Enter(v1::Ticket(tickets[1])).standing().winner(), "b");
  Ready(tickets[1]).last();
  EXPECT_FALSE(Info().round_over());
}

TEST_F(Matches, NobodyIsSentToAMatchThatIsPausedInMidRound) {
  Begin(SeatsWith(4, "min_players: 1"), 1);
  Do("set_clock { paused: true }");
  EXPECT_TRUE(Info().paused());
  EXPECT_NE(Match().last().session(), match());
}

TEST_F(Matches, AStoppedMatchTakesNobodyAndRunsAgainOnceItStartsOver) {
  const std::string script = "script { source: 'function on_event(e) assert(e.text ~= \"boo\") end' }";
  Begin("seats { name: 'a' messages {} } seats { name: 'b' }" + script, 1);
  Do("act { seat: 'a' intent { message: 'boo' } }");
  Advance(1s);
  EXPECT_NE(Info().stop_reason(), "");
  EXPECT_NE(Match().last().session(), match());
  Leave(tickets[0]).last();
  EXPECT_EQ(Info().stop_reason(), "");
  EXPECT_FALSE(Info().paused());
}

TEST_F(Matches, ATemplateIsAGameUntilItIsResumed) {
  EXPECT_TRUE(Create(kTable).last().info().is_game());
  EXPECT_FALSE(Create("", "unseated").last().info().is_game());
  Step(3).last();
  EXPECT_TRUE(Describe().info().is_game());
  Command("reset {}").last();
  EXPECT_TRUE(Describe().info().is_game());
  EXPECT_THAT(List("free_seat: true"), IsEmpty());

  const std::string played = Match().last().session();
  Apply("commands { set_clock { paused: true } }", played).last();
  EXPECT_FALSE(Describe(played).info().is_game());
  Command("set_clock { paused: false }").last();
  Command("set_clock { paused: true }").last();
  EXPECT_FALSE(Describe().info().is_game());
  EXPECT_THAT(List("free_seat: true"), ElementsAre("s", played));
}

TEST_F(Matches, AnUnlistedMatchIsFoundOnlyByItsName) {
  Create(SeatsWith(2, "min_players: 2")).last();
  const Identity ann = Guest("a", "ann");
  const std::string open = Match("", ann).last().session();
  const v1::Ticket ours = Match("unlisted: true request_id: '1'", ann).last();
  EXPECT_EQ(ours.session().size(), 2 + 15);
  EXPECT_EQ(Match("unlisted: true request_id: '1'", ann).last().key(), ours.key());
  EXPECT_NE(Match("unlisted: true", ann).last().session(), ours.session());
  EXPECT_TRUE(Describe(ours.session()).info().unlisted());
  EXPECT_THAT(List("", Guest("b")), ElementsAre("s", open));
  EXPECT_EQ(List().size(), 4);

  EXPECT_EQ(Match().last().session(), open);
  EXPECT_EQ(Match().last().session().size(), open.size());
  EXPECT_EQ(Join("", Guest("b"), ours.session()).last().member().seat(), "b");
}

TEST_F(Matches, AThrowInAWaitIsRefusedAtOnceAndAMoveIsKept) {
  const auto acked = [](const v1::Frame& frame) { return !frame.acks().empty(); };
  Begin(kTable + "lobby { min_players: 2 }", 1);
  streams[0].Send(
      "inputs { sequence: 1 intent { move { position: [-4, 0, 0] } } }"
      "inputs { sequence: 2 intent { spawn {} } }");
  const v1::InputAck refused = streams[0].Until(acked).acks(0);
  EXPECT_EQ(refused.sequence(), 2);
  EXPECT_EQ(refused.reason(), "the match is waiting for players");

  Enter(Match().last());
  Advance(1s);
  EXPECT_EQ(Info().particle_count(), 2);
  EXPECT_THAT(Describe(match()).motions(0).position(), IsNear(-4, 0, 0));

  streams[0].Send("inputs { sequence: 3 tick: 90 intent { strike { particle: 1 impulse: [1, 0, 0] } } }");
  streams[1].Drop();
  const v1::Frame frame = streams[0].Until(acked);
  ASSERT_EQ(frame.acks_size(), 1);
  EXPECT_EQ(frame.acks(0).sequence(), 3);
  EXPECT_EQ(frame.acks(0).error(), "the session is waiting for players");
}

TEST_F(Matches, APausedSessionKeepsAThrowForItsNextStep) {
  Create(kTable + "lobby { min_players: 2 }").last();
  Enter(Join().last());
  streams[0].Send("inputs { sequence: 1 intent { spawn {} } }");
  EXPECT_TRUE(Info().waiting());
  Step(1).last();
  EXPECT_EQ(Info().particle_count(), 3);
}

}  // namespace
}  // namespace carom::server
