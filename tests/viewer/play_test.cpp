// carom-viewer on a seat, in a real window.
#include <csignal>

#include "tests/support/credentials.h"
#include "tests/viewer/from_text.h"
#include "tests/viewer/viewer_fixture.h"

namespace carom::test {
namespace {

using testing::HasSubstr;

// The seats face each other across the plane of play, so that a metre is 2.5 pixels for both.
constexpr const char* kGame = R"(
camera: {position: [300, 0, 0]}
plane_lock: [0, 0, 1]
colliders:
  - {name: near bat, sphere: {radius: 6}, position: [0, -60, 0], color: '#0000ff'}
  - {name: far bat, sphere: {radius: 6}, position: [0, -90, 0], color: '#808080'}
particles: [{position: [-100, 0, 0], radius: 4, color: '#808080'}]
pairs: [{groups: [default, default], response: pass}]
seats:
  - name: near
    camera: {position: [0, 0, 300]}
    colliders: [{name: near bat, max_speed: 500, region: {min: [-100, -70, 0], max: [100, 0, 0]}}]
  - name: far
    camera: {position: [0, 0, -300]}
    colliders: [{name: far bat, max_speed: 500}]
    strikes: [{max_impulse: 2}]
counters: [{name: near, color: '#ff0000'}, {name: far, color: '#00ff00'}]
)";

constexpr glm::ivec3 kRed{255, 0, 0};
constexpr glm::ivec3 kGreen{0, 255, 0};
constexpr glm::ivec3 kPlate{24, 27, 34};

int CountOf(const glm::ivec3& color, const Image& image, int top, int bottom) {
  return std::count(image.pixels.begin() + top * image.size.x, image.pixels.begin() + bottom * image.size.x,
                    color);
}

int OnScoreboard(const glm::ivec3& color, const Image& image) { return CountOf(color, image, 0, 70); }
bool HasBanner(const Image& image) { return CountOf(kPlate, image, 85, 120) > 5000; }

class PlayTest : public ViewerFixture {
 protected:
  void SetUp() override {
    Create("g", kGame);
    Apply("set_clock {paused: false}");
  }

  void Apply(const std::string& command) const { connection.Apply("g", FromText<v1::Command>(command)); }

  [[nodiscard]] bool Holds(const std::string& name, const std::string& seat,
                           const std::string& session = "g") const {
    return WaitUntil([&] {
      const v1::GetSessionResponse now = connection.GetSession(session);
      return std::any_of(now.members().begin(), now.members().end(), [&](const v1::Member& member) {
        return member.name() == name && member.seat() == seat && member.connected();
      });
    });
  }

  [[nodiscard]] static bool ShowsTheScore(const Screen& on, const glm::ivec3& of = kRed) {
    return WaitUntil([&] { return OnScoreboard(of, on.Capture()) > 1000; });
  }

  [[nodiscard]] bool BatComesTo(std::uint32_t id, const glm::dvec2& place) const {
    return WaitUntil([&] {
      const v1::GetSessionResponse now = connection.GetSession("g");
      return std::any_of(now.motions().begin(), now.motions().end(), [&](const v1::ColliderMotion& motion) {
        return motion.id() == id && glm::distance({motion.position(0), motion.position(1)}, place) < 0.01;
      });
    });
  }

  [[nodiscard]] v1::Ticket TakeSeat() const {
    return connection.Join(FromText<v1::JoinRequest>("session: 'g'"));
  }
};

TEST_F(PlayTest, TheMouseMovesThePaddleAndNothingElseAndLeavingFreesTheSeat) {
  Process viewer(Command({"g", "--play", "--name", "Ann"}), screen.environment());
  ASSERT_TRUE(ShowsTheScore(screen)) << viewer.Err();
  const std::uint64_t epoch = connection.GetSession("g").info().epoch();
  screen.Input("mousemove 600 500 click 1 key space key r key s mousedown 1 mousemove 500 350 mouseup 1");
  EXPECT_TRUE(BatComesTo(1, {40, -20}));
  EXPECT_TRUE(WaitUntil([&] { return glm::distance(FindBlue(screen.Capture()).centre, {500, 350}) < 2; }));
  screen.Input("mousemove 790 100");
  EXPECT_TRUE(BatComesTo(1, {100, 0})) << "the corner of its region";
  const v1::SessionInfo info = connection.GetSession("g").info();
  EXPECT_FALSE(info.paused());
  EXPECT_EQ(info.epoch(), epoch);
  EXPECT_EQ(info.particle_count(), 1);

  Apply("reset {}");
  EXPECT_TRUE(BatComesTo(1, {100, 0})) << "back under the pointer in a new round";
  screen.Input("key Escape");
  const Outcome outcome = viewer.Wait();
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(connection.GetSession("g").info().seats_taken(), 0);
}

TEST_F(PlayTest, TwoViewersTakeTheTwoSeatsEachFromItsOwnSide) {
  const Screen other;
  const Process first(Command({"g", "--play", "--name", "Ann"}), screen.environment());
  ASSERT_TRUE(Holds("Ann", "near"));
  const Process second(Command({"g", "--play", "--name", "Бо %s##%n"}), other.environment());
  ASSERT_TRUE(Holds("Бо %s##%n", "far"));
  ASSERT_TRUE(ShowsTheScore(screen) && ShowsTheScore(other));
  screen.Input("mousemove 500 350");
  EXPECT_TRUE(WaitUntil([&] { return glm::distance(FindBlue(other.Capture()).centre, {300, 350}) < 2; }));
  other.Input("mousemove 650 300 mousedown 1 mousemove 650 375 mouseup 1");
  EXPECT_TRUE(BatComesTo(2, {-100, -30}));
  EXPECT_TRUE(WaitUntil([&] {
    return std::abs(connection.GetState("g").particles(0).velocity(1) - 1) < 1e-6;
  })) << "half of a full pull";
}

TEST_F(PlayTest, AScreenshotShowsTheScoreAndTheWinner) {
  const Image before = Screenshot("g");
  Apply("change_counter {name: 'near' set: 1}");
  Apply("end_round {winner: 'far'}");
  const Image after = Screenshot("g");
  EXPECT_GT(OnScoreboard(kRed, before), 1000);
  EXPECT_GT(OnScoreboard(kRed, after), OnScoreboard(kRed, before) + 30) << "a 1 covers less than a 0";
  EXPECT_EQ(OnScoreboard(kGreen, after), OnScoreboard(kGreen, before));
  EXPECT_EQ(CountOf(kGreen, before, 200, 400), 0);
  EXPECT_GT(CountOf(kGreen, after, 200, 400), 500);
}

TEST_F(PlayTest, ALongTitleStaysOneLineWithinTheWindow) {
  Apply("set_metadata {entries {key: 'title' value: '%s %n 日本 " + std::string(200, 'W') + "'}}");
  const Image image = Screenshot("g");
  EXPECT_GT(CountOf(kRed, image, 40, 90), 1000);
  EXPECT_EQ(CountOf(kRed, image, 95, 600), 0);
  for (int x = 790; x < 800; ++x) EXPECT_EQ(image.At(x, 23), image.At(x, 150));
}

TEST_F(PlayTest, InAFullSessionItWatchesUntilASeatIsFree) {
  std::ignore = TakeSeat();
  const v1::Ticket far = TakeSeat();
  const Process viewer(Command({"g", "--play", "--name", "Ann"}), screen.environment());
  ASSERT_TRUE(ShowsTheScore(screen)) << viewer.Err();
  EXPECT_TRUE(WaitUntil([&] { return HasBanner(screen.Capture()); }));
  connection.Leave(far);
  EXPECT_TRUE(Holds("Ann", "far"));
  EXPECT_TRUE(WaitUntil([&] { return !HasBanner(screen.Capture()); }));
}

TEST_F(PlayTest, ALostSeatIsAnnouncedAndEnterTakesItAgain) {
  const Process viewer(Command({"g", "--seat", "far", "--name", "Ann"}), screen.environment());
  ASSERT_TRUE(ShowsTheScore(screen, kGreen)) << viewer.Err();
  connection.Leave(FromText<v1::LeaveRequest>("session: 'g' member: 1"));
  ASSERT_TRUE(WaitUntil([&] { return HasBanner(screen.Capture()); }));
  EXPECT_EQ(connection.GetSession("g").info().seats_taken(), 0);
  screen.Input("mousemove 700 550 key Return");
  EXPECT_TRUE(Holds("Ann", "far"));
}

TEST_F(PlayTest, AMatchIsFoundByItsGameAndANameAloneMakesASpectator) {
  const Process player(Command({"--label", "room=a=b", "g", "--match", "--name", "Ann"}),
                       screen.environment());
  ASSERT_TRUE(WaitUntil([&] { return connection.ListSessions().size() == 2; })) << player.Err();
  const std::string match = connection.ListSessions().at(1).name();
  EXPECT_TRUE(Holds("Ann", "near", match));
  EXPECT_EQ(connection.GetSession(match).info().labels().at("room"), "a=b");
  Process spectator(Command({match, "--name", "Bo"}), screen.environment());
  EXPECT_TRUE(Holds("Bo", "", match));
  spectator.Signal(SIGTERM);
  EXPECT_EQ(spectator.Wait().exit_code, 0);
  EXPECT_EQ(connection.GetSession(match).info().spectator_count(), 0);
}

TEST_F(PlayTest, AFailureAtTheStartNamesItsCauseAndHoldsNoSeat) {
  const Outcome no_seat = RunProgram(Command({"g", "--seat", "middle"}), screen.environment());
  EXPECT_EQ(no_seat.exit_code, 1);
  EXPECT_THAT(no_seat.err, HasSubstr("middle"));
  EXPECT_THAT(RunProgram(Command({"g", "--play"}), {{"DISPLAY", ""}}).err, HasSubstr("no display"));
  EXPECT_EQ(connection.GetSession("g").info().seats_taken(), 0);
}

class GuardedPlayTest : public PlayTest {
 protected:
  void SetUp() override {
    const Outcome created = RunProgram({ProgramPath("carom"), "create", "g", folder.Write("g.yaml", kGame)},
                                       With(TokenFor("admin", "*")));
    ASSERT_EQ(created.exit_code, 0) << created.err;
  }

  [[nodiscard]] Environment With(const std::string& token) const {
    Environment environment = screen.environment();
    environment.insert({{"CAROM_SERVER", guarded.address()},
                        {"CAROM_TLS_CA", authority.certificate()},
                        {"CAROM_TOKEN", token}});
    return environment;
  }

  const std::string program = ProgramPath("carom-viewer");
  SelfSigned authority;
  Server guarded = GuardedServer(authority.Flags());
};

TEST_F(GuardedPlayTest, APlayersTokenPlaysOverTlsAndAViewersDoesNot) {
  const Outcome refused = RunProgram({program, "g", "--play"}, With(TokenFor("viewer", "g")));
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, HasSubstr("player"));
  EXPECT_THAT(RunProgram({program, "g"}, With("")).err, HasSubstr("token"));

  const Process viewer({program, "g", "--play", "--size", "800x600", "--server", guarded.address(),
                        "--tls-ca", authority.certificate(), "--token", TokenFor("player", "g")},
                       screen.environment());
  ASSERT_TRUE(ShowsTheScore(screen)) << viewer.Err();
  screen.Input("mousemove 500 350");
  EXPECT_TRUE(WaitUntil([&] { return glm::distance(FindBlue(screen.Capture()).centre, {500, 350}) < 2; }));
}

TEST_F(GuardedPlayTest, OnlyAnAdminsPanelHasCommands) {
  // Without them, the panel ends well above the window's lower edge.
  const auto panel_is_short = [&] { return CountOf(kPlate, screen.Capture(), 480, 580) >= 292 * 100; };
  for (const std::string role : {"admin", "viewer"}) {
    ASSERT_TRUE(WaitUntil([&] { return OnScoreboard(kRed, screen.Capture()) == 0; }));
    const Process viewer({program, "g", "--size", "800x600"}, With(TokenFor(role, "g")));
    ASSERT_TRUE(ShowsTheScore(screen)) << viewer.Err();
    EXPECT_TRUE(WaitUntil([&] { return panel_is_short() == (role == "viewer"); })) << role;
  }
}

}  // namespace
}  // namespace carom::test
