// The bot and the table, in step with a paused session, so that every run is the same.
#include <glm/geometric.hpp>

#include "clients/cpp/hockey_bot.h"
#include "tests/end_to_end/stream/fixture.h"
#include "tests/end_to_end/stream/hockey.h"

namespace carom::client {
namespace {

constexpr int kStride = 2;

class AtTheTable : public WithServer {
 protected:
  void Open(v1::Scene scene) {
    scene.mutable_lobby()->set_min_players(0);
    connection_.CreateSession("s", scene, true);
    follower_.emplace(connection_, "s");
    ASSERT_TRUE(Reaches(*follower_, FollowState::kLive));
  }

  void Seat(const std::string& seat, double skill, std::uint64_t seed) {
    bots_.insert_or_assign(seat, HockeyBot(Rink(*follower_->status().setting, seat, 60), skill, seed));
  }

  void PutPuck(const Vec3& position, const Vec3& velocity = Vec3{0}) {
    Apply("reset {}");
    auto command = Parse<v1::Command>("set_state { id: 1 }");
    for (int axis = 0; axis < 3; ++axis) {
      command.mutable_set_state()->add_position(position[axis]);
      command.mutable_set_state()->add_velocity(velocity[axis]);
    }
    connection_.Apply("s", command);
    Step(1);
  }

  void Step(int ticks) {
    const v1::StepResponse reached = connection_.Step("s", ticks);
    const auto has_it = [&](const FollowStatus& status) {
      return status.info.epoch() == reached.epoch() && status.info.tick() == reached.tick();
    };
    ASSERT_TRUE(follower_->WaitUntil(has_it, test::kTimeout));
    follower_->SampleLatest(snapshot_);
  }

  // Returns whether `done` came to hold in that many simulated seconds.
  bool PlayUntil(const std::function<bool()>& done, int seconds) {
    for (int tick = 0; tick < 60 * seconds && !HasFailure(); tick += kStride) {
      auto request = Parse<v1::ApplyRequest>("session: 's'");
      for (auto& [seat, bot] : bots_) {
        v1::Act& act = *request.add_commands()->mutable_act();
        act.set_seat(seat);
        *act.mutable_intent()->mutable_move() = bot.Play(snapshot_);
        act.mutable_intent()->mutable_move()->set_seconds(kStride / 60.0);
      }
      if (!bots_.empty()) connection_.Apply(request);
      Step(kStride);
      for (const Particle& puck : snapshot_.particles) {
        EXPECT_TRUE(glm::all(glm::lessThan(glm::abs(puck.position), bounds_)))
            << "the puck has left the rink at " << snapshot_.time << " s";
      }
      if (done()) return true;
    }
    return false;
  }

  bool FinishMatch() {
    return PlayUntil([&] { return follower_->status().standing->over(); }, 600);
  }

  std::optional<Follower> follower_;
  std::map<std::string, HockeyBot> bots_;
  Snapshot snapshot_;
  Vec3 bounds_{0.562, 0.002, 1.142};  // Of the puck's centre.
};

class EvenBots : public AtTheTable, public testing::WithParamInterface<double> {};

TEST_P(EvenBots, FinishAMatch) {
  Open(Hockey(2));
  Seat("red", GetParam(), 1);
  Seat("blue", GetParam(), 2);
  EXPECT_TRUE(FinishMatch());
}

INSTANTIATE_TEST_SUITE_P(AtSkill, EvenBots, testing::Values(0.0, kDefaultSkill, 1.0));

TEST_F(AtTheTable, SkillWins) {
  Open(Hockey(5));
  Seat("red", 0, 1);
  Seat("blue", 1, 2);
  ASSERT_TRUE(FinishMatch());
  EXPECT_EQ(follower_->status().standing->winner(), "blue");
}

TEST_F(AtTheTable, TheBotFreesAPuckThatHasStopped) {
  Open(Hockey(7));
  const std::vector<Vec3> spots{{0.56, 0, 0.88}, {0.48, 0, 0.96},  {-0.52, 0, 0.92},
                                {-0.56, 0, 0.4}, {0.3, 0, 0.96},   {0.56, 0, 0.01},
                                {0, 0, 0.95},    {-0.17, 0, 0.96}, {0, 0, 0.8}};
  for (const Vec3& spot : spots) {
    PutPuck(spot);
    Seat("red", kDefaultSkill, 1);
    const auto is_across = [&] {
      return !snapshot_.particles.empty() && snapshot_.particles[0].position.z < -0.1;
    };
    EXPECT_TRUE(PlayUntil(is_across, 20)) << "from " << spot.x << ", " << spot.z;
  }
}

TEST_F(AtTheTable, APuckThatIsRammedIntoTheRailsStaysInPlay) {
  Open(Hockey(7));
  for (const Vec3& spot : {Vec3{0.52, 0, 0.92}, Vec3{-0.56, 0, 0.8}, Vec3{0.21, 0, 0.96}, Vec3{0.56, 0, 0}}) {
    PutPuck(spot);
    const auto ram = [&] {
      for (const Particle& puck : snapshot_.particles) {
        const std::string place = std::to_string(puck.position.x) + ", 0, " + std::to_string(puck.position.z);
        for (const char* seat : {"'red'", "'blue'"})
          Apply(std::string("act { seat: ") + seat + " intent { move { position: [" + place + "] } } }");
      }
      return false;
    };
    PlayUntil(ram, 3);
    Seat("red", kDefaultSkill, 1);
    Seat("blue", kDefaultSkill, 2);
    const auto is_free = [&] {
      return !snapshot_.particles.empty() && glm::length(snapshot_.particles[0].velocity) > 1;
    };
    EXPECT_TRUE(PlayUntil(is_free, 20)) << "from " << spot.x << ", " << spot.z;
    bots_.clear();
  }
}

TEST_F(AtTheTable, TheBotScoresOnAnotherTable) {
  Open(Parse<v1::Scene>(R"(
      plane_lock: [0, 0, 1] drag: 0.1
      colliders { box { half_extents: [10, 4, 1] } position: [0, 0, 7] hollow: true material { restitution: 0.8 } }
      colliders { name: "far" box { half_extents: [0.2, 1, 1] } position: [-10, 0, 7] sensor: true }
      colliders { box { half_extents: [0.2, 1, 1] } position: [10, 0, 7] sensor: true }
      colliders { name: "ball" sphere { radius: 0.6 } position: [8, 0, 7] }
      particles { position: [4, 2, 7] radius: 0.3 }
      seats { name: "only" colliders { name: "ball" max_speed: 30 region { min: [0, -3.4, 7] max: [9.4, 3.4, 7] } } }
      rules { when { event: ENTER collider: "far" } end_round { winner: "only" } })"));
  bounds_ = {9.702, 3.702, 7.002};
  Seat("only", 1, 1);
  EXPECT_TRUE(PlayUntil([&] { return follower_->status().standing->over(); }, 15));
}

TEST_F(AtTheTable, TheRinksGlideAgreesWithTheServer) {
  Open(Hockey(7));
  const Rink rink(*follower_->status().setting, "red", 60);
  // Off a rail, a corner and a post.
  const std::vector<std::pair<Vec3, Vec3>> shots{
      {{0.3, 0, -0.2}, {4, 0, -1}}, {{0.5, 0, -0.5}, {0.2, 0, -3}}, {{0.19, 0, -0.6}, {0, 0, -3}}};
  for (const auto& [position, velocity] : shots) {
    PutPuck(position, velocity);
    Apply("remove_collider { name: 'blue paddle' }");
    Particle puck = snapshot_.particles.at(0);
    Step(15);
    rink.Glide(puck, 0.25);
    const Particle& truth = snapshot_.particles.at(0);
    EXPECT_GT(glm::distance(truth.velocity, velocity), 1) << "it must have bounced";
    EXPECT_LT(glm::distance(puck.position, truth.position), 0.01)
        << "from " << position.x << ", " << position.z;
  }
}

}  // namespace
}  // namespace carom::client
