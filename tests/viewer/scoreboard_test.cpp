#include "clients/viewer/model/scoreboard.h"

#include <gmock/gmock.h>

#include "tests/viewer/from_text.h"

namespace carom::viewer {
namespace {

using test::FromText;

client::FollowStatus Match(const std::string& standing, const std::string& roster) {
  client::FollowStatus status{.state = client::FollowState::kLive};
  status.info = FromText<v1::SessionInfo>("tick: 100 tick_rate: 60 time_scale: 2");
  status.setting = std::make_shared<v1::Setting>(FromText<v1::Setting>(R"(
      colliders {collider {name: "bat" color: "#010203"}}
      seats {name: "red"} seats {name: "blue" colliders {name: "bat"}} seats {name: "green"})"));
  status.standing = std::make_shared<v1::Standing>(FromText<v1::Standing>(standing));
  status.roster = std::make_shared<v1::Roster>(FromText<v1::Roster>(roster));
  return status;
}

constexpr const char* kAnnAndOneAway =
    R"(players {id: 1 name: "Ann" seat: "red" connected: true} players {id: 4 seat: "blue"})";

TEST(Scoreboard, PairsEachSeatWithItsPlayerAndItsCounter) {
  client::FollowStatus status =
      Match(R"(counters {name: "lives" value: -1} counters {name: "red" value: 5 color: "#ff0000"})",
            kAnnAndOneAway);
  status.info.set_waiting(true);
  const Scoreboard board = ScoreboardOf(status, "red");
  using testing::_;
  using testing::FieldsAre;
  EXPECT_THAT(board.cards,
              testing::ElementsAre(FieldsAre("Ann", "you · red", Rgb(0xff0000), 5, false),
                                   FieldsAre("Player 4", "away · blue", Rgb(0x010203), std::nullopt, true),
                                   FieldsAre("Free seat", "green", _, std::nullopt, true),
                                   FieldsAre("lives", "", _, -1, false)));
}

TEST(Scoreboard, OncePlayIsOnAFreeSeatHasNoCardUnlessSomeoneStandsIn) {
  const auto names = [](const std::string& standing) {
    const Scoreboard board =
        ScoreboardOf(Match("counters {name: 'green'} " + standing, kAnnAndOneAway), "red");
    std::string all;
    for (const Scoreboard::Card& card : board.cards) all += card.name + ", ";
    return all + board.headline;
  };
  EXPECT_EQ(names(""), "Ann, Player 4, ");
  EXPECT_EQ(names("seats {name: 'green' stand_in: 'Robo'} over: true winner: 'green'"),
            "Ann, Player 4, Robo, Robo wins");
}

TEST(Scoreboard, ASeatsStatusTakesThePlaceOfTheOneForAll) {
  const client::FollowStatus status = Match(
      "status: 'Ann to play' seats {name: 'red' status: 'Your turn'} card {rows {cells: ['', '1']} rows "
      "{cells: ['Ann', '3']}}",
      kAnnAndOneAway);
  EXPECT_EQ(ScoreboardOf(status, "red").status, "Your turn");
  EXPECT_EQ(ScoreboardOf(status, "blue").status, "Ann to play");
  EXPECT_THAT(ScoreboardOf(status, "").table,
              testing::ElementsAre(testing::ElementsAre("", "1"), testing::ElementsAre("Ann", "3")));
}

TEST(Scoreboard, AGamesTemplateShowsNoSeats) {
  client::FollowStatus status = Match("", "");
  status.info.set_is_game(true);
  EXPECT_TRUE(ScoreboardOf(status, "").cards.empty());
}

TEST(Scoreboard, IsEmptyForASceneThatIsNoGame) {
  const Scoreboard board = ScoreboardOf({.state = client::FollowState::kLive}, "");
  EXPECT_TRUE(board.cards.empty());
  EXPECT_EQ(board.title + board.headline, "");
}

TEST(Scoreboard, CountsThoseWhoAreHereWhileItWaits) {
  client::FollowStatus status = Match("", kAnnAndOneAway);
  status.info.set_waiting(true);
  EXPECT_EQ(ScoreboardOf(status, "").headline, "Waiting for players");
  EXPECT_EQ(ScoreboardOf(status, "").subline, "1 of 3 here");
  status.info.set_paused(true);
  EXPECT_EQ(ScoreboardOf(status, "").headline, "") << "a script steps it, and needs no players";
  status.info.set_paused(false);
  status.state = client::FollowState::kReconnecting;
  EXPECT_EQ(ScoreboardOf(status, "").headline, "") << "it may no longer be true";
}

TEST(Scoreboard, NamesTheWinnerAndCountsDownInRealSeconds) {
  const auto end = [](const std::string& winner, const std::string& own_seat) {
    return ScoreboardOf(Match("over: true restart_at: 400 winner: '" + winner + "'", kAnnAndOneAway),
                        own_seat);
  };
  EXPECT_EQ(end("red", "blue").headline, "Ann wins");
  EXPECT_EQ(end("red", "red").headline, "You win");
  EXPECT_EQ(end("the house", "").headline, "the house wins");
  EXPECT_EQ(end("", "").headline, "The round is over");
  EXPECT_EQ(end("blue", "").headline_color, Rgb(0x010203));
  EXPECT_EQ(end("red", "").subline, "Next round in 3");
}

}  // namespace
}  // namespace carom::viewer
