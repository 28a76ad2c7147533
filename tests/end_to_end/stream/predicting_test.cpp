// The shipped games over a bad link: a round trip of 150 ms, with jitter and stalls.
#include <glm/gtc/quaternion.hpp>
#include <list>
#include <thread>

#include "clients/cpp/files/message_file.h"
#include "clients/cpp/player.h"
#include "clients/cpp/replica/motion.h"
#include "clients/cpp/rights.h"
#include "tests/end_to_end/stream/fixture.h"
#include "tests/end_to_end/stream/relay.h"

namespace carom::client {
namespace {

using namespace std::chrono_literals;

class Predicting : public WithServer {
 protected:
  struct Drawn {
    Snapshot snapshot;
    double correction = 0;
    double lead = 0;  // Seconds past the latest frame.
  };

  // Returns once each player predicts, and the first has the right to that kind of intent.
  void Open(const std::string& game, int player_count, v1::Intent::KindCase kind) {
    v1::Scene scene;
    files::MeshFiles meshes;
    const files::MessageFile file(CAROM_EXAMPLES "/" + game + ".yaml", scene, meshes);
    for (const auto& [path, loaded] : meshes.by_path())
      connection_.UploadMesh(loaded.mesh.vertices, loaded.mesh.triangles);
    scene.clear_looks();
    scene.mutable_lobby()->set_min_players(player_count);
    connection_.CreateSession("s", scene);
    for (int i = 0; i < player_count; ++i)
      players_.emplace_back(Connection(relay_.address()),
                            connection_.Join(Parse<v1::JoinRequest>("session: 's'")), options_);
    DrawUntil([&] {
      const FollowStatus status = own().follower().status();
      return std::ranges::all_of(players_, [](const Player& player) { return player.status().predicting; }) &&
             own().status().round_trip > 0s && status.info.tick() > 0 &&
             IsRightOn(*status.standing, own().ticket().member().seat(), kind);
    });
    Draw(30);
    drawn_.clear();
  }

  Player& own() { return players_.front(); }

  // Waits as a display does, and takes the next pictures.
  const Snapshot& Draw(int count = 1) {
    for (; count > 0; --count) {
      std::this_thread::sleep_for(16ms);
      Snapshot others;
      for (Player& player : players_) {
        if (&player != &own()) player.SampleForDisplay(others);
      }
      const v1::SessionInfo info = own().follower().status().info;
      Drawn& drawn = drawn_.emplace_back();
      own().SampleForDisplay(drawn.snapshot);
      drawn.correction = own().status().correction;
      drawn.lead = (drawn.snapshot.tick - static_cast<double>(info.tick())) / info.tick_rate();
    }
    return drawn_.back().snapshot;
  }
  void DrawUntil(const std::function<bool()>& holds) {
    ASSERT_TRUE(test::WaitUntil([&] {
      Draw();
      return holds();
    }));
  }

  std::uint32_t IdOf(const std::string& collider) {
    return ColliderNamed(*own().follower().status().setting, collider)->id();
  }
  static MovingCollider ColliderIn(const Snapshot& snapshot, std::uint32_t id) {
    const auto found = std::ranges::find(snapshot.colliders, id, &MovingCollider::id);
    return found == snapshot.colliders.end() ? MovingCollider{} : *found;
  }
  Particle BallIn(const Snapshot& snapshot, const std::string& group) {
    const auto groups = own().follower().status().groups;
    const auto found = std::ranges::find(snapshot.particles, group,
                                         [&](const Particle& ball) { return groups->at(ball.group); });
    EXPECT_NE(found, snapshot.particles.end());
    return found == snapshot.particles.end() ? Particle{} : *found;
  }

  // Of the pictures so far, 99% have no correction above a millimetre. That leaves out one for each tick by
  // which the server says that an input was late, and those after a silence too long for a script's notice:
  // how many those are depends on the machine.
  void ExpectNoCorrections() {
    std::uint64_t corrected = 0;
    std::uint64_t excused = 0;
    for (std::size_t i = 1; i < drawn_.size(); ++i) {
      if (drawn_[i].correction > 1e-3) ++(drawn_[i - 1].lead < kNoticeSeconds ? corrected : excused);
    }
    const std::size_t pictures = drawn_.size();
    RecordProperty("corrected", std::to_string(corrected + excused) + " of " + std::to_string(pictures));
    DrawUntil([&] { return own().status().acknowledged == own().status().sent; });
    std::uint64_t late_ticks = 0;
    for (const v1::InputAck& ack : own().TakeAcks()) late_ticks += ack.ticks_late();
    EXPECT_LE(corrected, pictures / 100 + late_ticks);
    EXPECT_TRUE(own().status().predicting);
    EXPECT_EQ(own().status().mismatches, 0);
  }

  static constexpr double kNoticeSeconds = 0.4;  // As in examples/sumo/rules.lua.

  test::Relay relay_{server_.address(),
                     {.delay = 65ms, .jitter = 20ms, .stall = 150ms, .between_stalls = 4s}};
  PlayerOptions options_;
  std::list<Player> players_;
  std::vector<Drawn> drawn_;
};

TEST_F(Predicting, InSumoAKeyShowsAtOnceAndOnePlayerAloneSeesNoCorrections) {
  Open("sumo", 1, v1::Intent::kSteer);
  const double speed = BallIn(Draw(), "red").velocity.x;
  own().Hold(Parse<v1::Intent>("steer { force: [6, 0, 0] }"));
  EXPECT_GT(BallIn(Draw(), "red").velocity.x - speed, 0.03);
  // Back towards the middle, twice a second.
  for (int turn = 0; turn < 16; ++turn) {
    const Snapshot shown = Draw(30);
    if (shown.particles.empty()) continue;
    const Vec3 force = -3.0 * (shown.particles[0].position + shown.particles[0].velocity);
    v1::Intent steer;
    for (int axis = 0; axis < 3; ++axis) steer.mutable_steer()->add_force(force[axis]);
    own().Hold(steer);
  }
  ExpectNoCorrections();
}

TEST_F(Predicting, InGolfAPuttShowsAtOnceAndIsNotCorrected) {
  Open("golf", 1, v1::Intent::kStrike);
  auto putt = Parse<v1::Intent>("strike { impulse: [0.02, 0, -0.16] }");
  putt.mutable_strike()->set_particle(BallIn(Draw(), "red").id);
  own().Send(putt);
  EXPECT_GT(glm::length(BallIn(Draw(), "red").velocity), 1);
  Draw(240);
  ExpectNoCorrections();
}

TEST_F(Predicting, InEightBallAStrikeShowsAtOnceOnATableThatHasRestedInSilence) {
  options_.follow.quiet_at_rest = true;
  Open("eight-ball", 2, v1::Intent::kStrike);
  // Each frame in a rest comes after the time for which a silent link would otherwise be given up.
  DrawUntil([&] { return own().follower().status().info.resting() && drawn_.back().lead > 3.3; });
  own().Send(Parse<v1::Intent>("strike { particle: 16 impulse: [0.3, 0, 0] }"));
  EXPECT_GT(BallIn(Draw(), "cue").velocity.x, 1);
  DrawUntil([&] { return own().status().acknowledged == 1; });
  EXPECT_EQ(own().status().refused, 0);
  Draw(60);
  ExpectNoCorrections();
  EXPECT_EQ(own().follower().status().reconnects, 0);
}

TEST_F(Predicting, InPinballAFlipShowsAtOnceAndAtTheBallsInstant) {
  Open("pinball", 1, v1::Intent::kDrive);
  const std::uint32_t flipper = IdOf("left flipper");
  const glm::dquat down = ColliderIn(Draw(), flipper).orientation;
  own().Hold(Parse<v1::Intent>("drive { collider: 'left flipper' to: 55 }"));
  EXPECT_GT(glm::length(TurnBetween(down, ColliderIn(Draw(), flipper).orientation)), 0.1);

  // Slow flips, while a ball of the test's own bounces between two walls for ever.
  Apply("set_parameters { gravity: [0, 0, 0] }");
  Apply("add_collider { hollow: true sphere { radius: 1 } position: [0, 3, 0] }");
  Apply("spawn { group: 'witness' position: [0, 3, 0] velocity: [1, 0, 0] }");
  DrawUntil([&] { return drawn_.back().snapshot.particles.size() == 2; });
  Draw(30);
  drawn_.clear();
  for (int flip = 0; flip < 8; ++flip) {
    own().Hold(Parse<v1::Intent>(
        "drive { collider: 'left flipper' speed: 3 to: " + std::to_string(55 * (flip % 2)) + " }"));
    Draw(20);
  }
  const std::vector<Drawn> pictures = drawn_;
  DrawUntil([&] {
    return static_cast<double>(own().follower().status().info.tick()) > pictures.back().snapshot.tick;
  });

  // The stream has since told where both were at each picture's tick. A round trip would be 0.45 rad and 15
  // cm.
  std::vector<double> flipper_errors;
  for (const auto& [shown, correction, lead] : pictures) {
    Snapshot truth;
    own().follower().Sample(shown.tick, truth);
    EXPECT_LT(glm::distance(BallIn(truth, "witness").position, BallIn(shown, "witness").position), 0.02);
    flipper_errors.push_back(glm::length(
        TurnBetween(ColliderIn(truth, flipper).orientation, ColliderIn(shown, flipper).orientation)));
  }
  // A flip that is late is wrong until its correction has faded.
  std::ranges::sort(flipper_errors);
  EXPECT_LT(flipper_errors[flipper_errors.size() / 2], 0.03);
}

TEST_F(Predicting, InHockeyTheOthersMoveIsACorrectionOfNoMoreThanItExplainsAndFades) {
  Open("hockey", 2, v1::Intent::kMove);
  own().Move(Parse<v1::MoveIntent>("position: [0.5, 0, 0.8]"));
  EXPECT_GT(ColliderIn(Draw(), IdOf("red paddle")).position.x, 0.02);
  DrawUntil([&] { return own().status().acknowledged > 0; });
  Draw(40);

  const std::uint32_t other = IdOf("blue paddle");
  drawn_.erase(drawn_.begin(), drawn_.end() - 1);
  players_.back().Move(Parse<v1::MoveIntent>("position: [0.5, 0, -0.8]"));
  DrawUntil([&] { return ColliderIn(drawn_.back().snapshot, other).position.x > 0.4999; });
  double corrected = 0;
  for (std::size_t i = 1; i < drawn_.size(); ++i) {
    const auto& [before, after] = std::tie(drawn_[i - 1], drawn_[i]);
    // The paddle's top speed is 4 m/s, and what is left of its half metre fades in 0.07 s.
    EXPECT_LE(after.correction, 4 * before.lead + 1e-9);
    corrected += after.correction;
    const double step =
        ColliderIn(after.snapshot, other).position.x - ColliderIn(before.snapshot, other).position.x;
    EXPECT_LE(step, (4 + 0.5 / 0.07) * (after.snapshot.time - before.snapshot.time) + 0.1);
    EXPECT_NEAR(ColliderIn(after.snapshot, IdOf("red paddle")).position.x, 0.5, 1e-3);
  }
  EXPECT_LE(corrected, 0.5 + 1e-9);
}

TEST_F(Predicting, APreviewedBreakEndsWithinAMillimetreOfTheRealOne) {
  Open("eight-ball", 2, v1::Intent::kStrike);
  const auto shot =
      Parse<v1::Intent>("strike { particle: 16 impulse: [1.1, 0, 0.012] offset: [0, -0.006, 0.005] }");
  const Preview preview = own().PreviewStrike(shot.strike()).value();
  ASSERT_TRUE(preview.complete);
  ASSERT_EQ(preview.courses.size(), 16);

  own().Send(shot);
  DrawUntil([&] { return own().status().acknowledged == 1; });
  ASSERT_EQ(own().TakeAcks().at(0).error(), "");
  Apply("set_clock { paused: true }");
  connection_.Step(Parse<v1::StepRequest>("session: 's' ticks: 900"));
  const v1::GetStateResponse state = connection_.GetState("s");
  int on_the_table = 0;
  for (const v1::Particle& ball : state.particles()) {
    const Vec3 end = std::ranges::find(preview.courses, ball.id(), &Course::particle)->points.back();
    // The script takes a pocketed ball away.
    if (end.y < 0) continue;
    ++on_the_table;
    EXPECT_LT(glm::distance(end, VectorOr(ball.position())), 1e-3) << ball.id();
  }
  EXPECT_GE(on_the_table, 12);
}

TEST_F(Predicting, APlayerWithoutAForecastOrWithAViewGetsNoExactStateAndAPausedOneDoes) {
  connection_.CreateSession(
      "s", Parse<v1::Scene>("particles {} seats { name: 'a' } seats { name: 'b' } seats { name: 'c' }"));
  const auto join = [&] { return connection_.Join(Parse<v1::JoinRequest>("session: 's'")); };
  players_.emplace_back(connection_, join(), PlayerOptions{.forecast = false});
  players_.emplace_back(connection_, join(),
                        PlayerOptions{.follow = {.view = Parse<v1::View>("groups: 'none'")}});
  players_.emplace_back(connection_, join());
  DrawUntil([&] { return players_.back().status().predicting; });
  Draw(20);
  EXPECT_FALSE(own().status().predicting);
  EXPECT_FALSE(std::next(players_.begin())->status().predicting);

  // A paused session sends no frame by itself, and this player asks only with its first picture.
  Apply("set_clock { paused: true }");
  const v1::Ticket ticket = players_.back().ticket();
  players_.pop_back();
  Player& late = players_.emplace_back(connection_, ticket);
  ASSERT_TRUE(Reaches(late.follower(), FollowState::kLive));
  DrawUntil([&] { return late.status().predicting; });
}

}  // namespace
}  // namespace carom::client
