#include "tests/core/physics/busy_world.h"

#include "server/core/physics/model/random.h"
#include "tests/core/physics/scenes.h"

namespace carom::physics {
namespace {

constexpr Group kGhosts = 1;
constexpr Group kGlue = 2;
constexpr ColliderId kPaddle{2};

ParticleSpec Clod(const Vec3& position) {
  ParticleSpec clod = Ball(position, Vec3{0}, 0.1);
  clod.body.material = {.restitution = 0.1, .friction = 0.6, .rolling_resistance = 0.1};
  return clod;
}

ParticleSpec Ghost(double lifetime) {
  ParticleSpec ghost = Ball({0, 0, 0}, Vec3{0}, 0.03, 0.8);
  ghost.body.group = kGhosts;
  ghost.body.material.friction = 0.2;
  ghost.lifetime = lifetime;
  return ghost;
}

}  // namespace

World MakeBusyWorld(std::uint64_t seed) {
  World world(60, seed);
  world.SetEnvironment(kEarth);
  Collider room = Room({1, 1, 1});
  room.material = {.restitution = 0.9, .friction = 0.5};
  world.AddCollider(room);
  world.AddCollider(Block({0.05, 0.2, 0.3}, {0.7, -0.8, 0}));
  Collider glue = Block({0.2, 0.2, 0.05}, {0, 0.3, 0.9});
  glue.group = kGlue;
  world.AddCollider(glue);
  if (seed % 2 == 1) {
    Collider sensor = Block({0.3, 0.3, 0.3}, {-0.5, -0.7, 0});
    sensor.sensor = true;
    world.AddCollider(sensor);
    sensor.absorbs = true;
    sensor.pose = Block(Vec3{1}, {0.8, 0.8, 0.8}).pose;
    world.AddCollider(sensor);
  }
  world.SetPairRule(kGhosts, kGhosts, {Response::kPass});
  world.SetPairRule(kDefaultGroup, kGhosts, {Response::kPass});
  world.SetPairRule(kGhosts, kGlue, {Response::kStick});

  world.Spawn(Clod({0, -0.6, 0}), {.count = 90, .spread = {0.5, 0.3, 0.8}});
  world.Spawn(Ghost(0), {.count = 200, .spread = Vec3{0.5}, .speed = 4});
  world.AddEmitter({.particle = Ghost(0.4), .rate = 200, .speed = 5, .cone_degrees = 180});
  if (seed % 3 == 1) {
    ParticleSpec hail = Ball({0, 0.7, 0}, Vec3{0}, 0.04);
    hail.lifetime = 0.8;
    world.AddEmitter({.particle = hail, .rate = 40, .spread = {0.5, 0, 0.5}, .speed = 3, .cone_degrees = 90});
  }
  return world;
}

void Meddle(World& world, std::uint64_t seed) {
  Random random(seed << 32 | world.tick());
  const auto below = [&](Slot count) { return static_cast<Slot>(random.Bits() % count); };
  const Slot slot = below(world.slot_count());
  if (!world.IsOccupied(slot)) return;
  // Every other stretch is quiet, so that piles fall asleep.
  switch (world.tick() / 90 % 2 == 0 ? below(24) : below(400)) {
    case 0:
      return world.Remove(slot);
    case 1:
      world.Spawn(Clod(random.InCube() * 0.5));
      return;
    case 2: {
      // Compilers differ over which of two arguments comes first.
      const Vec3 offset = random.Direction();
      return world.ApplyImpulse(slot, random.Direction(), offset);
    }
    case 3:
      return world.SetState(slot, {.position = random.InCube() * 0.5});
    case 4:
      return world.DriveCollider(
          kPaddle, {.pose = Block(Vec3{1}, {0.3 + 0.4 * random.Signed(), -0.8, 0}).pose, .seconds = 0.3});
    case 5:
      return world.SetEnvironment({.gravity = kEarth.gravity, .drag = below(2) * 0.5});
    case 6:
      return world.RemoveCollider(world.AddCollider(Floor()));
    default:
      return;
  }
}

}  // namespace carom::physics
