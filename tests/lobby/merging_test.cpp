// Players who wait in different matches are brought together.
#include <chrono>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "tests/lobby/hosted_game.h"

namespace carom::server {
namespace {

using namespace std::chrono_literals;

const std::string kMovable = "movable: true";

class Merging : public HostedGame {
 protected:
  Merging() { HostedGame::UseFakeClock(); }

  // Each ticket is to a match of its own, which has lost its other players.
  std::vector<v1::Ticket> Strand(std::size_t matches, int seats = 2, const std::string& fields = "") {
    std::vector<v1::Ticket> stranded, others;
    while (stranded.size() < matches) {
      stranded.push_back(Match(fields).last());
      for (int seat = 1; seat < seats; ++seat) others.push_back(Match(fields).last());
    }
    for (const v1::Ticket& ticket : others) Leave(ticket).last();
    return stranded;
  }
  static v1::Ticket MoveOf(const Stream& stream) {
    const Answer<v1::Frame> answer = Drain<v1::Frame>(*stream.outbox);
    EXPECT_EQ(answer.status.code, Code::kAborted);
    return answer.messages.at(answer.messages.size() - 1).moved();
  }
};

TEST_F(Merging, TwoWhoWaitMeetOnceTheHeldSeatIsFree) {
  Create(SeatsWith(2, "min_players: 2")).last();
  const v1::Ticket ann = Match().last(), bo = Match().last();
  const Stream anns = Play(ann, kMovable), bos = Play(bo);
  Advance(1s);
  anns.Drop();
  const v1::Ticket cy = Match("name: 'Cy' request_id: 'cy'").last();
  const Stream cys = Play(cy, kMovable + " credits: 1");
  Advance(4900ms);
  EXPECT_TRUE(cys.outbox->is_open());

  Advance(600ms);
  const v1::Ticket moved = MoveOf(cys);
  EXPECT_EQ(moved.session(), bo.session());
  EXPECT_EQ(moved.member().name(), "Cy");
  EXPECT_EQ(MoveOf(Play(cy)).key(), moved.key());
  EXPECT_EQ(Match("name: 'Cy' request_id: 'cy'").last().key(), moved.key());
  const Stream again = Play(moved, kMovable);
  EXPECT_EQ(again.Next().tick(), 0);
  Advance(5s);
  EXPECT_EQ(Describe(bo.session()).info().tick(), 50);
  EXPECT_EQ(Play(cy).End().code, Code::kFailedPrecondition);
}

TEST_F(Merging, OnlyOneOfTwoMovesAndItsOldKeyOutlastsTheIdleTimeout) {
  Create(SeatsWith(2, "min_players: 2 idle_timeout: 1")).last();
  const std::vector<v1::Ticket> tickets = Strand(2);
  const std::vector streams{Play(tickets[0], kMovable), Play(tickets[1], kMovable)};
  Advance(4s);
  ASSERT_NE(streams[0].outbox->is_open(), streams[1].outbox->is_open());
  const int mover = streams[0].outbox->is_open() ? 1 : 0;
  const std::string target = tickets[1 - mover].session();
  EXPECT_EQ(MoveOf(Play(tickets[mover])).session(), target);

  EXPECT_EQ(Describe(target).info().seats_taken(), 2);
  Leave(tickets[mover]).last();
  EXPECT_EQ(Describe(target).info().seats_taken(), 1);
}

TEST_F(Merging, NobodyIsMovedAcrossLabelsOrUnlistedMatchesOrBeyondTheirToken) {
  Create(SeatsWith(2, "min_players: 2")).last();
  const std::vector<v1::Ticket> open = Strand(2);
  const std::vector streams{Play(open[0]),
                            Follow("key: '" + open[1].key() + "' " + kMovable,
                                   {.role = Role::kPlayer, .scope = open[1].session()}, open[1].session()),
                            Play(Match("labels { key: 'room' value: 'ours' }").last(), kMovable),
                            Play(Match("unlisted: true").last(), kMovable),
                            Play(Match("unlisted: true").last(), kMovable)};
  Advance(3s);
  for (const Stream& stream : streams) EXPECT_TRUE(stream.outbox->is_open());
}

TEST_F(Merging, NobodyIsTakenFromAPlayerWhoMayStillReturn) {
  Create(SeatsWith(3, "min_players: 3")).last();
  const std::vector<v1::Ticket> tickets = Strand(2, 3);
  const Stream fixed = Play(tickets[0]), movable = Play(tickets[1], kMovable);
  Play(Join("", {}, tickets[1].session()).last()).Drop();
  Advance(4900ms);
  EXPECT_TRUE(movable.outbox->is_open());
  Advance(600ms);
  EXPECT_EQ(MoveOf(movable).session(), tickets[0].session());
}

struct Crowd {
  int seats;
  std::string lobby;
};

// Players join, leave, drop and return at random, while their matches score and end.
class RandomPlayers : public Merging, public ::testing::WithParamInterface<int> {
 protected:
  struct Player {
    std::string room;
    std::optional<v1::Ticket> ticket;
    std::optional<Stream> stream;
    bool has_followed = false;  // With this ticket.
    bool expects_first = false;
  };

  void Connect(Player& player) {
    player.expects_first = !std::exchange(player.has_followed, true);
    player.stream = Play(*player.ticket, kMovable);
    Advance();
  }
  void Take(Player& player, const v1::Ticket& ticket) {
    player.ticket = ticket;
    player.has_followed = false;
  }

  void Read(Player& player) {
    while (player.stream) {
      const Outbox::Item item = player.stream->outbox->Take();
      if (std::holds_alternative<std::monostate>(item)) return;
      if (const auto* status = std::get_if<Status>(&item)) {
        // The place or the whole match has gone during a long absence.
        EXPECT_THAT(status->code, ::testing::AnyOf(Code::kFailedPrecondition, Code::kNotFound))
            << status->message;
        player = {player.room};
        return;
      }
      std::string bytes;
      for (const SharedBytes& piece : std::get<Message>(item).pieces()) bytes += *piece;
      v1::Frame frame;
      ASSERT_TRUE(frame.ParseFromString(bytes));
      if (frame.has_moved()) {
        ++moves;
        Take(player, frame.moved());
        Connect(player);
      } else if (std::exchange(player.expects_first, false)) {
        ++newcomers;
        EXPECT_FALSE(frame.standing().over());
        EXPECT_EQ(frame.standing().counters(player.ticket->member().seat()[0] - 'a').value(), 1);
      }
    }
  }

  void Act(Player& player) {
    const auto roll = random() % 10;
    if (!player.ticket) {
      Take(player, Match("labels { key: 'room' value: '" + player.room + "' }").last());
      if (roll > 0) Connect(player);
    } else if (!player.stream) {
      if (roll < 6) Connect(player);
    } else if (roll < 3) {
      std::exchange(player.stream, std::nullopt)->Drop();
    } else if (roll < 5) {
      // A player who has been away may not know yet that the match has expired.
      EXPECT_THAT(Leave(*player.ticket).status.code, ::testing::AnyOf(Code::kOk, Code::kNotFound));
      player = {player.room};
    } else if (roll < 6) {
      std::ignore = Ready(*player.ticket);
    } else if (player.stream->outbox->is_open()) {
      const std::string score = "change_counter { name: '" + player.ticket->member().seat() + "' add: 2 }";
      std::ignore =
          Apply("commands { " + (roll < 9 ? score : "end_round {}") + " }", player.ticket->session());
    }
  }

  void Pass(Seconds span) {
    for (; span > 0s; span -= 500ms) {
      Advance(500ms);
      for (Player& player : players) Read(player);
    }
  }

  void ExpectOneWaitingMatchInEachRoom() {
    std::map<std::string, std::set<std::string>> waiting;
    for (const Player& player : players) {
      if (player.stream && Describe(player.ticket->session()).info().waiting())
        waiting[player.room].insert(player.ticket->session());
    }
    for (const auto& [room, matches] : waiting) EXPECT_EQ(matches.size(), 1) << room;
  }

  std::mt19937 random{static_cast<unsigned>(GetParam())};
  std::vector<Player> players;
  int moves = 0;
  int newcomers = 0;
};

TEST_P(RandomPlayers, AnyTwoWhoWaitMeetAndNoNewcomerSeesAnothersResult) {
  const std::vector<Crowd> crowds{
      {2, "min_players: 2"},
      {4, "min_players: 4"},
      {4, "min_players: 2"},
      {3, "min_players: 3 min_to_continue: 2 lock_seats: true early_start: true"}};
  const Crowd& crowd = crowds[GetParam() % crowds.size()];
  SCOPED_TRACE(fmt::format("seed {}: {} seats, {}", GetParam(), crowd.seats, crowd.lobby));
  Create(SeatsWith(crowd.seats, crowd.lobby)).last();
  for (int i = 0; i < 12; ++i) players.push_back({i < 9 ? "hall" : "attic"});
  for (int step = 1; step <= 480 && !HasFailure(); ++step) {
    Act(players[random() % players.size()]);
    Advance(std::chrono::milliseconds(random() % 200));
    // The others lag, and may act on a match that they have been moved out of.
    Read(players[random() % players.size()]);
    if (step % 20 != 0) continue;
    // Every held seat is free after 5 s, and the rest is for the sweeps that follow.
    Pass(6500ms);
    ExpectOneWaitingMatchInEachRoom();
  }
  RecordProperty("moves", moves);
  EXPECT_GT(moves, 0);
  EXPECT_GT(newcomers, 50);
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomPlayers, ::testing::Range(0, 8));

}  // namespace
}  // namespace carom::server
