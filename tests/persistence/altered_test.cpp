// A replay that does not go as its journal says. Altering the stored scene stands in for other arithmetic.
#include "server/persistence/encoding.h"
#include "tests/persistence/stored_game.h"

namespace carom::server {
namespace {

using ::testing::ElementsAre;

// The ball scores in tick 58, and returns in tick 118. The other passes just over a hole.
const std::string kNearMiss = R"(
  colliders { name: 'goal' box {} position: [1.51, 0, 0] sensor: true }
  colliders { name: 'hole' sphere { radius: 0.1 } position: [1, 5, 0] sensor: true absorb: true }
  particles { velocity: [1, 0, 0] group: 'ball' }
  particles { velocity: [1, 0, 0] position: [0, 5.151, 0] radius: 0.05 }
  counters { name: 'points' }
  rules { when { event: ENTER collider: 'goal' } add { counter: 'points' } respawn { after: 1 position: [0, 0, 9] } }
)";

class Altered : public StoredGame {
 protected:
  void AlterScene(const std::function<void(v1::Scene&)>& alter) {
    faults.alter_part = [alter](std::int64_t id, std::uint64_t position, std::uint32_t, std::string& bytes) {
      stored::Head head;
      ASSERT_TRUE(head.ParseFromString(std::string(WithoutChecksum({id, position, 1}, bytes))));
      ASSERT_TRUE(head.has_scene());
      alter(*head.mutable_scene());
      bytes = WithChecksum({id, position, 1}, head.SerializeAsString());
    };
  }
};

TEST_F(Altered, WithoutALobbyStateASeatedSessionThatIsPausedAtItsStartIsAGame) {
  for (const std::string name : {"s", "stepped"}) Create(kTable, name).last();
  Create("", "unseated").last();
  Step(1, "", "stepped").last();
  const std::string match = Match().last().session();
  Apply("commands { set_clock { paused: true } }", match).last();
  Apply("commands { reset {} }", match).last();
  Crash();
  faults.alter_part = [](std::int64_t id, std::uint64_t position, std::uint32_t index, std::string& bytes) {
    if (index != 0) return;
    stored::Head head;
    ASSERT_TRUE(head.ParseFromString(std::string(WithoutChecksum({id, position, 1}, bytes))));
    head.clear_lobby();
    bytes = WithChecksum({id, position, 1}, head.SerializeAsString());
  };
  Boot();
  AwaitRecovery();
  EXPECT_TRUE(Describe().info().is_game());
  for (const std::string& name : std::vector<std::string>{"stepped", "unseated", match})
    EXPECT_FALSE(Describe(name).info().is_game()) << name;
  Step(1).last();
  CrashAndRecover();
  EXPECT_TRUE(Describe().info().is_game());
}

TEST_F(Altered, VerifyAgreesWithAnUntouchedStore) {
  Create(kEverything).last();
  Step(20).last();
  Apply(kLateCommands).last();
  Apply(kScheduled).last();
  Step(90).last();
  const v1::VerifySessionResponse report = Verify().last();
  EXPECT_FALSE(report.has_differs_at());
  EXPECT_EQ(report.hash(), State().hash());
  EXPECT_EQ(report.last_tick(), 110);
  EXPECT_EQ(report.ticks(), 110 - report.first_tick());
  EXPECT_EQ(report.batches(), 2);
}

TEST_F(Altered, VerifyNamesTheFirstTickThatDiffers) {
  Create(kRally + "colliders { plane { normal: [1, 0, 0] } position: [-1.41, 0, 0] }").last();
  Step(200).last();
  // The ball turns at x = 1 after 0.5 s, and meets the plane at x = -0.91 after 1.455 s, which is in tick 88.
  AlterScene(
      [](v1::Scene& scene) { scene.mutable_colliders(1)->mutable_material()->set_restitution(0.999); });
  const v1::VerifySessionResponse report = Verify().last();
  EXPECT_EQ(report.differs_at(), 88);
  EXPECT_EQ(report.last_tick(), report.differs_at());
}

TEST_F(Altered, VerifyNoticesADifferenceThatNoTickHasShown) {
  Create(kRally).last();
  AlterScene([](v1::Scene& scene) { scene.mutable_particles(0)->set_mass(2); });
  EXPECT_TRUE(Verify().last().has_differs_at());
}

TEST_F(Altered, VerifyReportsDamageAndNeedsAStoredSession) {
  Create(kRally).last();
  faults.alter_row = [](std::int64_t, std::uint64_t, std::string& bytes) { bytes[0] ^= 1; };
  EXPECT_THAT(Verify(), Refused(Code::kDataLoss, "what the store has of it is damaged: row 2 "));
  Drain<v1::CreateSessionResponse>(*Start(&SessionsHandler::CreateSession, "session: 'e' ephemeral: true"))
      .last();
  EXPECT_THAT(Verify("e"), Refused(Code::kFailedPrecondition, "session \"e\" is in no store"));
}

TEST_F(Altered, ASessionOpensWholeThoughItsParticlesGoOtherWays) {
  const std::string batch = R"(
    request_id: 'mixed' commands { spawn { position: [0, -9, 0] group: 'marker' } }
    commands { impulse { id: 2 impulse: [0, 1, 0] } } commands { set_metadata { entries { key: 'k' value: 'v' } } })";
  Create(kNearMiss).last();
  Step(80).last();
  const v1::ApplyResponse reply = Apply(batch).last();
  Command("spawn { position: [0, -19, 0] }").last();
  Command("remove { ids: [2, 4] }").last();
  Step(10).last();
  ASSERT_EQ(Count(), 1);

  // Now the ball misses the goal, and the other falls into the hole.
  Crash();
  AlterScene([](v1::Scene& scene) {
    scene.mutable_particles(0)->set_velocity(0, -1);
    scene.mutable_particles(1)->set_position(1, 5.149);
  });
  Boot();
  AwaitRecovery();
  faults.alter_part = nullptr;
  const v1::GetSessionResponse session = Describe();
  EXPECT_EQ(session.info().tick(), 90);
  EXPECT_EQ(session.info().diverged_at(), 1);
  EXPECT_EQ(session.metadata().at("k"), "v");
  EXPECT_EQ(Count(), 1);
  EXPECT_THAT(Ids(), ElementsAre(3));
  EXPECT_EQ(Apply(batch).last().SerializeAsString(), reply.SerializeAsString());
  Step(28).last();
  EXPECT_THAT(Ids(), ElementsAre(3, 5));

  const std::string before = Save(host, "s");
  CrashAndRecover();
  EXPECT_TRUE(Save(host, "s") == before);
  EXPECT_EQ(Describe().info().diverged_at(), 1);
  EXPECT_FALSE(Verify().last().has_differs_at());
}

}  // namespace
}  // namespace carom::server
