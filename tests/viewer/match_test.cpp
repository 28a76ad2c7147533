// From a game to a match and on to the next, in a real window.
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "clients/cpp/follower.h"
#include "tests/support/credentials.h"
#include "tests/viewer/from_text.h"
#include "tests/viewer/viewer_fixture.h"

namespace carom::test {
namespace {

using testing::HasSubstr;

constexpr const char* kDuel = R"(
camera: {position: [0, 0, 300]}
particles: [{position: [0, -100, 0], radius: 8, color: '#0000ff'}]
seats:
  - {name: a, spawns: [{particle: {position: [0, 50, 0]}, max_speed: 1, rate: 100}]}
  - {name: b}
lobby: {min_players: 2, min_to_continue: 1, early_start: true}
)";

constexpr glm::ivec3 kDefaultOffer{76, 201, 240};
constexpr glm::ivec3 kWarningTitle{255, 209, 102};

class MatchTest : public ViewerFixture {
 protected:
  void SetUp() override { Create("g", kDuel); }

  // The match in which this player is connected, once there is one other than `but`.
  [[nodiscard]] std::string MatchOf(const std::string& name, const std::string& but = "") const {
    std::string found;
    std::ignore = WaitUntil([&] {
      for (const v1::SessionInfo& info : connection.ListSessions()) {
        if (info.name() != but && MemberOf(info.name(), name).connected()) found = info.name();
      }
      return !found.empty();
    });
    return found;
  }

  [[nodiscard]] v1::Member MemberOf(const std::string& match, const std::string& name) const {
    const v1::GetSessionResponse session = connection.GetSession(match);
    for (const v1::Member& member : session.members()) {
      if (member.name() == name) return member;
    }
    return {};
  }

  [[nodiscard]] v1::SessionInfo InfoOf(const std::string& match) const {
    return connection.GetSession(match).info();
  }

  // The default offer's button. The cards above it may have the same colour.
  [[nodiscard]] BluePatch DefaultOffer() const {
    Image image = screen.Capture();
    std::fill_n(image.pixels.begin(), 100 * image.size.x, glm::ivec3{0});
    return FindColor(image, kDefaultOffer);
  }

  [[nodiscard]] bool ShowsAnOffer() const {
    return WaitUntil([&] { return DefaultOffer().area > 5000; });
  }
  [[nodiscard]] bool ShowsTheBall() const {
    return WaitUntil([&] { return FindBlue(screen.Capture()).area > 0; });
  }
};

TEST_F(MatchTest, AGameTakesNoCommandsAndLeadsToAMatchWhichStartsWithoutTheThrowsMadeBefore) {
  const Process viewer(Command({"g", "--name", "Ann"}), screen.environment());
  ASSERT_TRUE(ShowsAnOffer() && ShowsTheBall()) << viewer.Err();
  const glm::ivec2 find = DefaultOffer().centre;
  screen.Input(
      fmt::format("mousemove 50 500 click 1 key s key space mousemove {} {} click 1", find.x, find.y));
  const std::string match = MatchOf("Ann");
  ASSERT_THAT(match, testing::StartsWith("g~"));
  EXPECT_TRUE(InfoOf("g").is_game());
  EXPECT_EQ(InfoOf("g").tick(), 0);
  EXPECT_EQ(InfoOf("g").particle_count(), 1);

  ASSERT_TRUE(WaitUntil([&] { return DefaultOffer().centre.y > find.y + 20; }) && ShowsTheBall())
      << "Start now";
  screen.Input("mousemove 50 500 click 1 key Return");
  ASSERT_TRUE(WaitUntil([&] { return InfoOf(match).tick() > 10 && DefaultOffer().area == 0; }));
  EXPECT_EQ(InfoOf(match).particle_count(), 1);
  screen.Input("click 1");
  EXPECT_TRUE(WaitUntil([&] { return InfoOf(match).particle_count() == 2; }));
}

TEST_F(MatchTest, StartBeginsAtOnceAndAnEndedMatchOffersAnotherRoundOrAnotherMatch) {
  const Process viewer(Command({"g", "--start", "--name", "Ann"}), screen.environment());
  const std::string match = MatchOf("Ann");
  ASSERT_TRUE(WaitUntil([&] { return InfoOf(match).tick() > 0; })) << viewer.Err();
  const auto end_round = [&] {
    ASSERT_TRUE(WaitUntil([&] { return DefaultOffer().area == 0; }));
    connection.Apply(match, FromText<v1::Command>("end_round {winner: 'a'}"));
    ASSERT_TRUE(ShowsAnOffer());
    EXPECT_TRUE(InfoOf(match).round_over());
  };
  end_round();
  screen.Input("mousemove 50 500 key Return");
  EXPECT_TRUE(WaitUntil([&] { return !InfoOf(match).round_over(); }));

  end_round();
  const std::uint64_t id = MemberOf(match, "Ann").id();
  screen.Input("key n");
  ASSERT_TRUE(WaitUntil([&] { return MemberOf(match, "Ann").id() != id; }));
  const std::string next = MatchOf("Ann");
  ASSERT_TRUE(WaitUntil(
      [&] { return InfoOf(next).tick() > 0 && !InfoOf(next).round_over() && DefaultOffer().area == 0; }));

  connection.DeleteSession(next);
  ASSERT_TRUE(ShowsAnOffer());
  screen.Input("key Return");
  EXPECT_NE(MatchOf("Ann", next), "");
}

TEST_F(MatchTest, APrivateMatchPrintsItsInvitationAndAKilledViewerGetsItsSeatBack) {
  Process first(Command({"g", "--private", "--name", "Ann"}), screen.environment());
  const std::string match = MatchOf("Ann");
  EXPECT_TRUE(InfoOf(match).unlisted());
  EXPECT_TRUE(
      WaitUntil([&] { return first.Out().find("carom-viewer " + match + " --play") != std::string::npos; }));
  const std::uint64_t id = MemberOf(match, "Ann").id();
  first.Signal(SIGKILL);
  ASSERT_TRUE(WaitUntil([&] { return !MemberOf(match, "Ann").connected(); }));

  const Process again(Command({"g", "--match", "--name", "Ann"}), screen.environment());
  EXPECT_EQ(MatchOf("Ann"), match);
  EXPECT_EQ(MemberOf(match, "Ann").id(), id);
  const Process twin(Command({match, "--play", "--name", "Ann"}), screen.environment());
  EXPECT_TRUE(WaitUntil([&] { return InfoOf(match).seats_taken() == 2; }))
      << "it must not take the first one's seat";
}

TEST_F(MatchTest, LeavingDuringAnOutageSaysThatTheSeatIsHeldAndItIs) {
  Process viewer(Command({"g", "--match", "--name", "Ann"}), screen.environment());
  const std::string match = MatchOf("Ann");
  ASSERT_TRUE(ShowsAnOffer());
  const std::uint64_t id = MemberOf(match, "Ann").id();
  server.process().Signal(SIGSTOP);
  screen.Input("mousemove 50 500 key Escape");
  const Outcome outcome = viewer.Wait();
  server.process().Signal(SIGCONT);
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("may still be held"), HasSubstr("30 s")));
  ASSERT_TRUE(WaitUntil([&] { return !MemberOf(match, "Ann").connected(); }));
  const Process again(Command({match, "--play", "--name", "Ann"}), screen.environment());
  EXPECT_EQ(MatchOf("Ann"), match);
  EXPECT_EQ(MemberOf(match, "Ann").id(), id);
}

TEST_F(MatchTest, AWaitingPlayerIsMovedToAnotherAndLeavesFromThere) {
  const auto find = FromText<v1::JoinOrCreateRequest>("session: 'g'");
  const v1::Ticket stays = connection.JoinOrCreate(find);
  const v1::Ticket goes = connection.JoinOrCreate(find);
  const client::Follower waiting(connection, stays.session(), {.key = stays.key()});
  Process viewer(Command({"g", "--match", "--name", "Ann"}), screen.environment());
  const std::string first = MatchOf("Ann");
  ASSERT_NE(first, stays.session());
  ASSERT_TRUE(ShowsAnOffer());
  connection.Leave(goes);
  EXPECT_EQ(MatchOf("Ann", first), stays.session());
  ASSERT_TRUE(WaitUntil([&] { return DefaultOffer().area == 0; }) && ShowsTheBall());
  screen.Input("mousemove 50 500 key Escape");
  EXPECT_EQ(viewer.Wait().err, "");
  EXPECT_EQ(InfoOf(stays.session()).seats_taken(), 1);
}

TEST_F(MatchTest, ATokenThatRunsOutIsWarnedOfAndItsFileIsReadAgain) {
  const Server guarded = GuardedServer();
  const client::Connection admin(client::Endpoint{guarded.address(), TokenFor("admin", "*")});
  admin.CreateSession("s", FromText<v1::Scene>("seats {name: 'a'}"));
  const auto write_token = [&](std::chrono::seconds life) {
    return folder.Write("token", SignToken(ClaimsFor("player", "s", "ann", life)) + "\n");
  };
  const auto warns = [&] { return FindColor(screen.Capture(), kWarningTitle).area > 0; };
  const auto member = [&] {
    const auto members = admin.GetSession("s").members();
    return members.empty() ? v1::Member() : members[0];
  };
  Process viewer({ProgramPath("carom-viewer"), "s", "--play", "--size", "800x600", "--server",
                  guarded.address(), "--token-file", write_token(std::chrono::seconds(100))},
                 screen.environment());
  ASSERT_TRUE(WaitUntil([&] { return member().connected() && warns(); })) << viewer.Err();
  const std::uint64_t id = member().id();

  // The stream takes each token's expiry, and the seat outlasts it.
  write_token(std::chrono::seconds(3));
  ASSERT_TRUE(WaitUntil([&] { return !member().connected(); }));
  write_token(std::chrono::hours(1));
  EXPECT_TRUE(WaitUntil([&] { return member().connected() && !warns(); }));
  EXPECT_EQ(member().id(), id);

  // After a sleep, the viewer finds the fresh token before it hears that the old one has ended its stream.
  write_token(std::chrono::seconds(4));
  ASSERT_TRUE(WaitUntil(warns));
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  viewer.Signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::seconds(4));
  write_token(std::chrono::hours(1));
  viewer.Signal(SIGCONT);
  EXPECT_TRUE(WaitUntil([&] { return member().connected() && !warns(); }));
  EXPECT_EQ(member().id(), id);
}

TEST_F(MatchTest, FourCardsStayLowInASmallWindow) {
  Create("four", R"(
seats: [{name: a}, {name: b}, {name: c}, {name: d}]
counters: [{name: a, color: '#ff0000'}, {name: b, color: '#ff0000'}, {name: c, color: '#ff0000'}, {name: d, color: '#ff0000'}])");
  connection.Apply("four", FromText<v1::Command>("set_clock {paused: false}"));
  const std::string file = folder.path() / "four.png";
  const Outcome outcome = RunProgram({ProgramPath("carom-viewer"), "four", "--server", server.address(),
                                      "--size", "720x520", "--panel", "--screenshot", file},
                                     screen.environment());
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const BluePatch scores = FindColor(ReadPng(file), {255, 0, 0});
  EXPECT_GT(scores.area, 4 * 500);
  EXPECT_LT(scores.size.y, 80);
}

TEST_F(MatchTest, UnderAPlaneLockAClickSpawnsLevelWithTheOtherBalls) {
  Create("flat",
         "camera: {position: [0, 200, 200]}\nplane_lock: [0, 1, 0]\nparticles: [{position: [0, 7, 0], "
         "radius: 4, color: '#0000ff'}]");
  const Process viewer(Command({"flat"}), screen.environment());
  ASSERT_TRUE(ShowsTheBall());
  screen.Input("mousemove 600 450 click 1");
  ASSERT_TRUE(WaitUntil([&] { return InfoOf("flat").particle_count() == 2; }));
  EXPECT_EQ(connection.GetState("flat").particles(1).position(1), 7);
}

}  // namespace
}  // namespace carom::test
