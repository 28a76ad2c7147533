#include "clients/viewer/model/offers.h"

#include <gmock/gmock.h>

#include "clients/viewer/model/status_message.h"
#include "tests/viewer/from_text.h"

namespace carom::viewer {
namespace {

using test::FromText;

client::FollowStatus Live(const std::string& info, const std::string& standing = "",
                          const std::string& player = "") {
  return {
      .state = client::FollowState::kLive,
      .info = FromText<v1::SessionInfo>(info),
      .standing = std::make_shared<v1::Standing>(FromText<v1::Standing>(standing)),
      .roster = std::make_shared<v1::Roster>(FromText<v1::Roster>("players {seat: 'red' " + player + "}"))};
}

std::string Offered(const Situation& situation) {
  std::string text;
  for (const Offer& offer : MenuFor(situation).offers) text += offer.label + " [" + offer.key + "] ";
  return text;
}

std::string OfferedToRed(const client::FollowStatus& status) {
  return Offered({"g~a", status, PlaceState::kHeld, "red"});
}

TEST(Offers, AGameLeadsToPlayingOrToWatchingItsOwnListedMatches) {
  std::vector<v1::SessionInfo> sessions;
  for (const std::string rest : {"name: 'g'", "name: 'g~a'", "name: 'g~b' unlisted: true", "name: 'gg~c'"})
    sessions.push_back(FromText<v1::SessionInfo>("seat_count: 4 seats_taken: 2 " + rest));
  EXPECT_EQ(Offered({"g", Live("is_game: true"), PlaceState::kNone, "", sessions}),
            "Find a match [enter] Private match [p] Watch a (2 of 4 players) [1] ");
}

TEST(Offers, APlayerHasAWayOnFromEveryStandstill) {
  EXPECT_EQ(OfferedToRed(Live("tick: 9")), "");
  EXPECT_EQ(OfferedToRed(Live("waiting: true takes_ready: true")), "Start now [enter] ");
  EXPECT_EQ(OfferedToRed(Live("waiting: true takes_ready: true", "", "ready: true")), "");
  EXPECT_EQ(OfferedToRed(Live("waiting: true unlisted: true")), "Copy the invitation [c] ");
  EXPECT_EQ(OfferedToRed(Live("waiting: true tick: 9")), "Find another match [n] ");
  EXPECT_EQ(OfferedToRed(Live("takes_ready: true", "over: true")),
            "Play again [enter] Find another match [n] ");
  EXPECT_EQ(Offered({"g~a", {.code = client::StatusCode::kNotFound}, PlaceState::kLost}),
            "Find another match [enter] ");
  EXPECT_EQ(Offered({"g~a", Live(""), PlaceState::kNoRoom}), "Find another match [n] ");
  EXPECT_EQ(Offered({"table", Live(""), PlaceState::kLost}), "Join again [enter] ");
}

TEST(Messages, NameNoFields) {
  EXPECT_EQ(InPlainWords("key: its place is no longer held"), "Its place is no longer held.");
  EXPECT_EQ(InPlainWords("commands[0].set_clock.time_scale: must be above 0"),
            "The time scale must be above 0.");
  EXPECT_EQ(InPlainWords("no server at a:1: it hung up"), "No server at a:1: it hung up.");
}

TEST(Messages, AnExpiringTokenSaysWhatToDoAndHowLongTheSeatIsHeld) {
  const StatusMessage warning = DescribeExpiry(59.5, "my.token", 30);
  EXPECT_EQ(warning.title, "Token expires in 60 s");
  EXPECT_THAT(warning.detail,
              testing::AllOf(testing::HasSubstr("my.token"), testing::HasSubstr("held for 30 s")));
  EXPECT_EQ(DescribeExpiry(0, "", 12).detail,
            "Start the viewer again with a new token.\nYour seat is held for 12 s more.");
}

}  // namespace
}  // namespace carom::viewer
