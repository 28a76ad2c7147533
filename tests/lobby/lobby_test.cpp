// Places, matches, presence and expiry.
#include <map>

#include "tests/lobby/hosted_game.h"

namespace carom::server {
namespace {

using namespace std::chrono_literals;
using test::WaitUntil;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;

std::vector<std::string> Story(const v1::Frame& frame) {
  std::vector<std::string> story;
  story.reserve(frame.events_size());
  for (const v1::Event& event : frame.events()) {
    story.push_back(event.member().name() + " " + v1::Event::Type_Name(event.type()));
  }
  return story;
}

class Lobby : public HostedGame {
 protected:
  Lobby() : HostedGame({.threads = 2, .quotas = {.sessions = 30, .places = 3}}) {}
};

TEST_F(Lobby, SeatsAreLimited) {
  Create(kTable).last();
  EXPECT_EQ(Join("seat: 'right' name: 'Ann'").last().member().seat(), "right");
  EXPECT_THAT(Join("seat: 'right'"), Refused(Code::kResourceExhausted, "seat: \"right\" is taken"));
  EXPECT_THAT(Join("seat: 'top'"), Refused(Code::kNotFound, "seat: there is no seat"));
  EXPECT_THAT(Join("name: 'a\\033b'"), Refused(Code::kInvalidArgument, "name:"));
  EXPECT_THAT(Join("name: '" + std::string(65, 'x') + "'"),
              Refused(Code::kInvalidArgument, "name: that name is too long"));
  const v1::Ticket left = Join("name: 'Bo'", {.name = "Bob"}).last();
  EXPECT_EQ(left.member().name(), "Bob");
  EXPECT_THAT(Join(), Refused(Code::kResourceExhausted, "every seat"));
  Join("spectator: true").last();
  const v1::GetSessionResponse session = Describe();
  EXPECT_EQ(session.members_size(), 3);
  EXPECT_EQ(session.info().seats_taken(), 2);
  EXPECT_EQ(session.info().spectator_count(), 1);

  Leave(left).last();
  Leave(left).last();
  EXPECT_EQ(Join().last().member().seat(), "left");
  EXPECT_EQ(Play(left).End().code, Code::kFailedPrecondition);
}

TEST_F(Lobby, SpectatorsAreLimitedWithOrWithoutATicket) {
  Create(kTable + "lobby { max_spectators: 2 }").last();
  const Stream onlooker = Follow("", Guest("a"));
  Join("spectator: true", Guest("b")).last();
  EXPECT_EQ(Follow("", Guest("c")).End().code, Code::kResourceExhausted);
  EXPECT_EQ(Drain<v1::WatchResponse>(*Start(&StreamsHandler::Watch, "session: 's'", Guest("c"))).status.code,
            Code::kResourceExhausted);
  EXPECT_EQ(Join("spectator: true", Guest("c")).status.code, Code::kResourceExhausted);
  EXPECT_TRUE(Follow().Next().keyframe());
  EXPECT_TRUE(Join("", Guest("c")).status.ok());
  onlooker.Drop();
  EXPECT_TRUE(Follow("", Guest("c")).Next().keyframe());
}

TEST_F(Lobby, ARetryGetsTheSameTicketAndNobodyElseDoes) {
  Create(kTable).last();
  const v1::Ticket first = Join("request_id: '1'", Guest("a")).last();
  EXPECT_EQ(Join("request_id: '1'", Guest("a")).last().key(), first.key());
  EXPECT_NE(Join("request_id: '1'", Guest("b")).last().member().id(), first.member().id());

  const std::string request =
      "request_id: '2' labels { key: 'a' value: '1' } labels { key: 'b' value: '2' } "
      "labels { key: 'c' value: '3' }";
  const std::string key = Match(request).last().key();
  for (int i = 0; i < 20; ++i) EXPECT_EQ(Match(request).last().key(), key);
}

TEST_F(Lobby, ASubjectGetsItsSeatBackWithoutItsKey) {
  Create(kTable).last();
  const v1::Ticket lost = Match("", Guest("a", "ann")).last();
  const Stream old = Play(lost);
  const v1::Ticket again = Match("", Guest("a", "ann")).last();
  EXPECT_EQ(again.session(), lost.session());
  EXPECT_EQ(again.member().id(), lost.member().id());
  EXPECT_EQ(old.End().code, Code::kAborted);
  EXPECT_EQ(Play(lost).End().code, Code::kFailedPrecondition);

  Join("seat: 'right'", Guest("a", "ann"), lost.session()).last();
  EXPECT_EQ(Describe(lost.session()).members_size(), 1);
}

TEST_F(Lobby, PresenceReachesViewers) {
  Create(kTable).last();
  const Stream viewer = Follow("events {}");
  EXPECT_TRUE(viewer.Next().has_roster());
  const v1::Ticket ticket = Join("name: 'Ann'").last();
  const Stream first = Play(ticket);
  const Stream second = Play(ticket);
  EXPECT_EQ(first.End().code, Code::kAborted);
  second.Drop();
  v1::Frame seen = viewer.UntilEvents(2);
  EXPECT_THAT(Story(seen), ElementsAre("Ann JOINED", "Ann DROPPED"));
  EXPECT_FALSE(seen.roster().players(0).connected());

  const Stream third = Play(ticket);
  seen = viewer.UntilEvents(1);
  EXPECT_THAT(Story(seen), ElementsAre("Ann RETURNED"));
  EXPECT_TRUE(seen.roster().players(0).connected());

  Drain<v1::LeaveResponse>(*Start(&LobbyHandler::Leave, "session: 's' member: 1")).last();
  EXPECT_EQ(third.End().code, Code::kAborted);
  seen = viewer.UntilEvents(1);
  EXPECT_THAT(Story(seen), ElementsAre("Ann LEFT"));
  EXPECT_THAT(seen.roster().players(), IsEmpty());
}

TEST_F(Lobby, APlaceIsFreedWhenItsGraceEnds) {
  UseFakeClock();
  Create(kTable + "lobby { grace: 5 }").last();
  const Stream viewer = Follow("events {}");
  viewer.Next();
  const v1::Ticket ticket = Join("name: 'Ann'").last();
  Advance(5s - 1us);
  EXPECT_EQ(host.monitor.SessionInfos().at(0).seats_taken(), 1);
  Advance(1us);
  EXPECT_EQ(host.monitor.SessionInfos().at(0).seats_taken(), 0);
  EXPECT_THAT(Story(viewer.UntilEvents(2)), ElementsAre("Ann JOINED", "Ann LEFT"));
  EXPECT_EQ(Play(ticket).End().code, Code::kFailedPrecondition);
}

TEST_F(Lobby, TheGraceOfAPlayerWhoDropsCountsFromTheDrop) {
  UseFakeClock();
  Create(kTable + "lobby { grace: 5 }").last();
  const Stream stream = Play(Join("seat: 'left'").last());
  Advance(1min);
  stream.Drop();
  Advance(5s - 1us);
  EXPECT_THAT(Join("seat: 'left'"), Refused(Code::kResourceExhausted, "seat: \"left\" is taken"));
  Advance(1us);
  EXPECT_TRUE(Join("seat: 'left'").status.ok());
}

TEST_F(Lobby, TheClockWaitsForPlayersAndABrokenRoundStartsOver) {
  UseFakeClock();
  Create(kTable + "lobby { min_players: 2 }").last();
  Command("set_clock { paused: false }").last();
  const auto waits = [](const v1::Frame& frame) { return frame.info().waiting(); };
  const Stream ann = Play(Join().last());
  const v1::Ticket ticket = Join().last();
  const v1::Frame start = ann.Until(waits);
  Advance(1s);
  EXPECT_EQ(Describe().info().tick(), 0);

  Stream bo = Play(ticket);
  Advance(50ms);
  Command("change_counter { name: 'points' add: 4 }").last();
  bo.Drop();
  Advance(1s);
  EXPECT_EQ(Describe().info().tick(), 3);
  ann.Until([&](const v1::Frame& frame) { return frame.tick() == 3 && waits(frame); });
  bo = Play(ticket);
  Advance(20ms);
  EXPECT_EQ(ann.UntilTick(4).epoch(), start.epoch());

  Leave(ticket).last();
  ann.Until(waits);
  EXPECT_EQ(Count(), 4);
  const Stream cy = Play(Join().last());
  Advance(20ms);
  const v1::Frame fresh = ann.Until([&](const v1::Frame& frame) { return frame.epoch() != start.epoch(); });
  EXPECT_EQ(fresh.standing().counters(0).value(), 0);
}

TEST_F(Lobby, AskingAgainDoesNotHoldASeatForEver) {
  UseFakeClock();
  Create(kTable + "lobby { grace: 5 }").last();
  const auto member = [&] { return Join("", Guest("a", "ann")).last().member().id(); };
  const std::uint64_t first = member();
  for (int second = 1; second < 5; ++second) {
    Advance(1s);
    EXPECT_EQ(member(), first);
  }
  Advance(1s);
  EXPECT_NE(member(), first);
}

TEST_F(Lobby, ASeatThatWasNeverUsedKeepsNoRoundGoing) {
  Create(kTable + "seats { name: 'third' } lobby { min_players: 2 }").last();
  const Stream ann = Play(Join().last());
  const v1::Ticket leaver = Join().last();
  const Stream bo = Play(leaver);
  const v1::Ticket unused = Join().last();
  Step(1).last();
  Command("change_counter { name: 'points' add: 5 }").last();
  Leave(leaver).last();
  Leave(unused).last();
  const Stream cy = Play(Join().last());
  EXPECT_TRUE(WaitUntil([&] { return Count() == 0; }));
}

TEST_F(Lobby, NobodyIsPairedWithAPlayerWhoHasDropped) {
  Create(kTable + "lobby { min_players: 2 }").last();
  const v1::Ticket gone = Match().last();
  Play(gone).Drop();
  Describe(gone.session());
  const std::string fresh = Match().last().session();
  EXPECT_NE(fresh, gone.session());
  EXPECT_EQ(Match().last().session(), fresh);
}

TEST_F(Lobby, PlayersWhoComeAtOnceArePairedOff) {
  Create(kTable).last();
  std::vector<OutboxPtr> calls(40);
  for (OutboxPtr& call : calls) call = StartMatch("");
  std::map<std::string, int> players;
  for (const OutboxPtr& call : calls) ++players[Drain<v1::Ticket>(*call).last().session()];
  EXPECT_EQ(players.size(), 20);
  EXPECT_EQ(List().size(), 21);
  EXPECT_THAT(players.begin()->first, StartsWith("s~"));
  EXPECT_THAT(List("free_seat: true"), IsEmpty());
  const std::string open = Match().last().session();
  EXPECT_THAT(List("free_seat: true"), ElementsAre(open));
}

TEST_F(Lobby, LabelsKeepMatchesApartAndFilterTheList) {
  Create(kTable + "labels { key: 'game' value: 'bats' }").last();
  Create("", "other").last();
  const std::string room = "labels { key: 'room' value: 'ours' }";
  const std::string ours = Match(room).last().session();
  const std::string open = Match().last().session();
  EXPECT_NE(open, ours);
  EXPECT_EQ(Match(room).last().session(), ours);
  EXPECT_THAT(Match("labels { key: 'game' value: 'x' }"),
              Refused(Code::kInvalidArgument, "labels: the scene sets"));

  EXPECT_THAT(List(room + "labels { key: 'game' value: 'bats' }"), ElementsAre(ours));
  EXPECT_THAT(List("labels { key: 'room' }"), ElementsAre(ours));
  EXPECT_THAT(List("labels { key: 'room' value: 'theirs' }"), IsEmpty());
  EXPECT_EQ(List("", {.scope = "s"}).size(), 3);
  EXPECT_THAT(List("", {.scope = open}), ElementsAre(open));
  EXPECT_EQ(Describe(ours).info().labels().at("room"), "ours");
}

TEST_F(Lobby, AMatchCanComeFromASceneAndNobodyCanForgeItsName) {
  EXPECT_EQ(Match().status.code, Code::kNotFound);
  EXPECT_THAT(Match("scene {}"), Refused(Code::kFailedPrecondition, "the scene of \"s\" has no seats"));
  const std::string match = Match("scene { " + kTable + " }").last().session();
  EXPECT_FALSE(Describe(match).info().paused());
  EXPECT_THAT(Create(kTable, "s~mine"), Refused(Code::kInvalidArgument, "session:"));
}

TEST_F(Lobby, NobodyIsSentToAFinishedMatch) {
  Create(kTable).last();
  const std::string first = Match().last().session();
  Apply("commands { end_round {} }", first).last();
  EXPECT_NE(Match().last().session(), first);
}

TEST_F(Lobby, QuotasBoundPlacesAndMatches) {
  Create(kTable).last();
  v1::Ticket ticket;
  for (int i = 0; i < 3; ++i) ticket = Match("", Guest("a")).last();
  EXPECT_THAT(Match("", Guest("a")), Refused(Code::kResourceExhausted, "this client holds its limit of 3"));
  EXPECT_EQ(Join("", Guest("a"), ticket.session()).status.code, Code::kResourceExhausted);
  Leave(ticket).last();
  EXPECT_TRUE(Match("", Guest("a")).status.ok());
  for (int i = 3; i < 2 * 29; ++i) Match().last();
  EXPECT_THAT(Match(), Refused(Code::kResourceExhausted, "the server has its limit of 30 sessions"));
}

TEST_F(Lobby, APlayerCannotLeaveEndlessEmptyMatchesBehind) {
  Create(kTable + "lobby { idle_timeout: 1000 }").last();
  const auto room = [](int number) { return fmt::format("labels {{ key: 'room' value: '{}' }}", number); };
  for (int i = 0; i < 3; ++i) Leave(Match(room(i), Guest("a")).last()).last();
  EXPECT_THAT(Match(room(3), Guest("a")), Refused(Code::kResourceExhausted, "this client has started 3"));
  EXPECT_TRUE(Match(room(3), Guest("b")).status.ok());
  EXPECT_TRUE(Match(room(3), Guest("a")).status.ok());
}

TEST_F(Lobby, IdleSessionsExpireAndUsedOnesStay) {
  UseFakeClock();
  Create(kTable + "lobby { idle_timeout: 0.01 }").last();
  const v1::Ticket held = Match().last();
  const auto create = [&](const std::string& fields) {
    Drain<v1::CreateSessionResponse>(*Start(&SessionsHandler::CreateSession, fields)).last();
  };
  create("session: 'watched' idle_timeout: 1");
  const Stream viewer = Follow("", {}, "watched");
  create("session: 'running' idle_timeout: 1.2");
  create("session: 'paused' paused: true idle_timeout: 1.2");
  Advance(1200ms - 1us);
  EXPECT_THAT(List(), ElementsAre("paused", "running", "s", held.session(), "watched"));
  Advance(1us);
  EXPECT_THAT(List(), ElementsAre("s", held.session(), "watched"));

  viewer.Drop();
  Leave(held).last();
  Advance(10ms - 1us);
  EXPECT_THAT(List(), ElementsAre("s", held.session(), "watched"));
  Advance(1us);
  EXPECT_THAT(List(), ElementsAre("s", "watched"));
  Advance(990ms - 1us);
  EXPECT_THAT(List(), ElementsAre("s", "watched"));
  Advance(1us);
  EXPECT_THAT(List(), ElementsAre("s"));
}

TEST_F(HostedGame, ALongListComesInPages) {
  std::string labels;
  for (int i = 0; i < 16; ++i) labels += fmt::format("labels {{ key: '{0:064}' value: '{0:064}' }}", i);
  for (int i = 0; i < 600; ++i) Create(labels, std::to_string(i)).last();
  const auto list = [&](const std::string& token) {
    return Drain<v1::ListSessionsResponse>(
               *Start(&SessionsHandler::ListSessions, "page_token: '" + token + "'"))
        .last();
  };
  const v1::ListSessionsResponse first = list("");
  const v1::ListSessionsResponse second = list(first.next_page_token());
  EXPECT_EQ(first.sessions_size() + second.sessions_size(), 600);
  EXPECT_LT(first.sessions().rbegin()->name(), second.sessions(0).name());
  EXPECT_EQ(second.next_page_token(), "");
}

}  // namespace
}  // namespace carom::server
