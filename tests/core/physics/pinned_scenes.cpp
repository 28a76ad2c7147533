#include "tests/core/physics/pinned_scenes.h"

#include <array>
#include <string>

#include "server/core/physics/model/digest.h"
#include "server/core/prediction/records.h"
#include "tests/core/physics/busy_world.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {

using geometry::Fill;

namespace pinned {

constexpr Material kRough{
    .restitution = 0.4, .friction = 0.5, .rolling_resistance = 0.02, .spinning_resistance = 0.02};

std::uint64_t HashAfter(World world, int ticks) {
  for (; ticks > 0; --ticks) world.Step();
  return world.Hash();
}

std::uint64_t Pit() {
  World world = MakeCrowd(kEarth, {Place(geometry::MakeBox({0.5, 5, 0.5}, Fill::kHollow), {0, 5, 0})}, {});
  world.Spawn(Grain({0, 4.1, 0}, 0.05, {.restitution = 0.3, .friction = 0.5}),
              {.count = 200, .spread = {0.45, 4, 0.45}, .speed = 0.1});
  world.AddCollider({.shape = geometry::MakeCapsule(0.05, 0.3, Fill::kSolid),
                     .pose = {{0, 0.3, 0}, {90, 0, 0}},
                     .angular_velocity = {0, 2, 0}});
  return HashAfter(std::move(world), 120);
}

// Enough balls for the solver to cut the pile into blocks.
std::uint64_t DeepPile() {
  World world = MakeCrowd(kEarth, {Room({0.5, 2, 0.5})}, {});
  world.Spawn(Grain({0, -0.5, 0}, 0.04, kRough), {.count = 4000, .spread = {0.45, 1.45, 0.45}});
  return HashAfter(std::move(world), 20);
}

std::uint64_t DenseClouds() {
  const auto cloud = [](const Vec3& room, std::uint64_t count, double radius, const Vec3& centre) {
    return CloudSpec{Ball(centre, Vec3{0}, radius), {.count = count, .spread = room - radius}};
  };
  World world = MakeCrowd({}, {}, {Ball({0, 0, 0}, Vec3{0}, 2)});
  std::uint64_t digest = 0;
  for (const std::uint64_t overlapping :
       world.SpawnClouds(std::array{cloud(Vec3{8.5}, 1200, 0.6, Vec3{0}), cloud(Vec3{8.5}, 300, 1, Vec3{0}),
                                    cloud({30, 1, 32}, 1010, 1, {0, 50, 0})}))
    digest += overlapping;
  for (Slot slot = 0; slot < world.slot_count(); ++slot)
    digest = Digest(digest, Digest(world.StateOf(slot).position));
  return digest;
}

// Journals hold these. If the formula changes while the simulation does not, stored sessions seem to diverge.
std::uint64_t OneTickDigest() {
  World world = MakeCrowd({}, {Room({1, 1, 1}), Moving(Wall({0, 1, 0}, {0, -4, 0}), {0, 1, 0})},
                          {Ball({0.5, 0, 0}, {-2, 0, 0}), Ball({0.375, 0, 0})});
  world.Step();
  return world.tick_digest();
}

// A few balls roll into a field of dormant ones in many groups, which a paddle comes to as well.
std::uint64_t Lawn() {
  constexpr Material kTurf{.restitution = 0.5, .friction = 0.4, .rolling_resistance = 0.03};
  World world = MakeCrowd(
      kEarth, {Place(TiledFloor(-3, 6, 9).Shape()), Moving(Block(Vec3{0.1}, {2, 0.1, -1}), {0, 0, 0.6})}, {});
  for (int row = 0; row < 25; ++row) {
    world.SetPairRule(row + 1, row + 1, {.response = Response::kPass});
    for (int column = 0; column < 25; ++column) {
      ParticleSpec ball = Grain({0.15 * row, 0.05, 0.15 * column}, 0.05, kTurf);
      ball.body.group = row + 1;
      world.Spawn(ball);
    }
  }
  for (const double z : {0.4, 1.7, 3.1}) world.Spawn(Roller({-1, 0.05, z}, {2, 0, 0.1}, 0.05, kTurf));
  return HashAfter(std::move(world), 150);
}

std::uint64_t Bowls() {
  const TestMesh bowl = Patch(12, 12, [](double u, double v) {
    const Vec3 flat{2 * u - 1, 0, 2 * v - 1};
    return flat + Vec3{0, geometry::SquaredLength(flat) / 2, 0};
  });
  World world = MakeCrowd(
      kEarth, {Place(bowl.Shape()), Moving(Place(bowl.SmoothShape(), {3, 0, 0}), Vec3{0}, {0, 1, 0})}, {});
  for (const double x : {0.0, 3.0})
    world.Spawn(Grain({x, 0.7, 0}, 0.04, kRough), {.count = 15, .spread = {0.6, 0.1, 0.6}, .speed = 0.5});
  return HashAfter(std::move(world), 150);
}

// Parts, a belt, a shaking floor, diffuse walls, the air and a held force, in periodic space.
World Machine() {
  Collider floor = Floor();
  floor.oscillation = {{0, 0.004, 0}, 9};
  floor.belt_velocity = {0.3, 0, 0};
  Collider lid = Sliding(Wall({0, 1, 0}, {0, 1, 0}), {0, 1, 0}, 2);
  lid.joint->stiffness = 60;
  lid.material = {.diffuse = 0.5, .kick = 0.1};
  Collider paddle = Hinged(Block({0.3, 0.1, 0.02}, {0, 0.12, 0}), {0, 1, 0}, 0.05);
  paddle.joint->motor_force = 3;
  paddle.joint->motor_speed = 4;
  World world = MakeCrowd({.gravity = kEarth.gravity,
                           .air_density = 1.2,
                           .attractors = {{{0, 0.5, 0}, 0.2, 0.3}},
                           .period = {1.5, 0, 1.5}},
                          {floor, lid, paddle}, {});
  world.Spawn(Grain({0, 0.5, 0}, 0.05, kRough, 0.1), {.count = 60, .spread = {0.6, 0.2, 0.6}, .speed = 4});
  world.HoldForce({kDefaultGroup, {0.05, 0, 0}, {0, 0.001, 0}});
  return world;
}

class RecordDigest final : public ChangeListener {
 public:
  void Add(const prediction::Record& record) {
    std::string bytes;
    AppendRecord(record, bytes);
    digest = Digest(digest, std::uint64_t{XXH3_64bits(bytes.data(), bytes.size())});
  }
  void OnChange(const Change& change) override { Add(change); }
  void OnTick() override { Add(prediction::TickDone{}); }
  void OnSkip(Tick ticks) override { Add(prediction::Skipped{ticks}); }

  std::uint64_t digest = 0;
};

// Of the bytes that a predicting client would get.
std::uint64_t Records() {
  const auto records = std::make_shared<RecordDigest>();
  World world = MakeBusyWorld(1);
  world.SetListener(records);
  for (int tick = 0; tick < 120; ++tick) {
    Meddle(world, 1);
    world.Step();
  }
  records->Add(prediction::KeyframeOf(world, 1));
  records->Add(prediction::KeyframeOf(Machine(), 1));
  records->Add(prediction::SeatRights{{{}}, {{}}, {{}}, {{}}, {{}}});
  records->Add(prediction::Announcement{});
  return Digest(records->digest, std::uint64_t{std::variant_size_v<Change>},
                std::uint64_t{std::variant_size_v<prediction::Record>});
}

constexpr std::array kScenes{
    PinnedScene{"mixture", [] { return HashAfter(Mixture(), 120); }, kMixtureHash},
    PinnedScene{"pit", Pit, 0x38AA54AE40F6CD26},
    PinnedScene{"deep_pile", DeepPile, 0x34DCD85F61C12AF5},
    PinnedScene{"dense_clouds", DenseClouds, 9048257466035741358U},
    PinnedScene{"tick_digest", OneTickDigest, 1551753875},
    PinnedScene{"lawn", Lawn, 0xD46ACDFB0DA7A231},
    PinnedScene{"bowls", Bowls, 0x418F7844C7077FFB},
    PinnedScene{"machine", [] { return HashAfter(Machine(), 120); }, 0xB398DC3D8080654E},
    PinnedScene{"records", Records, 0x2438812E61CE4A0E},
};

}  // namespace pinned

std::span<const PinnedScene> PinnedScenes() { return pinned::kScenes; }

World Mixture() {
  World world =
      MakeWorld({.gravity = kEarth.gravity, .wind = {1, 0, 0}, .drag = 0.1},
                {Place(Cube(5).Shape(), {0, 0, 0}, {10, 20, 30}), Place(TiledFloor(-2, 2, 20).Shape()),
                 Place(geometry::MakeSphere(1, Fill::kSolid), {0, -3, 0}),
                 Place(geometry::MakeCylinder(1, 1, Fill::kHollow), {0, 2, 0}, {45, 0, 0})},
                {});
  for (const double restitution : {0.2, 1.0}) {
    world.Spawn(Ball({0, 0, 0}, {0, 0, 0}, 0.05, restitution),
                {.count = 500, .spread = Vec3{2.5}, .speed = 15});
  }
  return world;
}

}  // namespace carom::physics
