#include "server/physics/spawning.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "server/geometry/elementary.h"
#include "server/physics/crowd/sphere_grid.h"
#include "server/physics/crowd/tuning.h"
#include "server/physics/digest.h"
#include "server/physics/random.h"

namespace carom::physics {
namespace {

// Random placing fills at most 38% of a box. Past that a particle is put down after this many tries, and
// after this many such particles in a row the cloud stops looking for room.
constexpr int kMaxTries = 200;
constexpr int kMaxFailures = 20;

// A cloud avoids the particles that are already there only if they are at most this many times its own
// number, plus some: else many small clouds would take time in proportion to the square of the world.
constexpr std::uint64_t kMaxOthersPerMember = 64;
constexpr std::uint64_t kOthersAlwaysAvoided = 256;

// A rate that comes to a whole number but for rounding does not wait a tick for the last.
constexpr double kRoundingParticles = 1e-9;

// Knows where a cloud's next particle may go.
class Room {
 public:
  Room(const WorldState& world, const Body& body, std::uint64_t count)
      : radius_(body.radius),
        apart_(world.rules.Between(body.group, body.group).response != Response::kPass) {
    if (world.particles.slot_count() > kOthersAlwaysAvoided + kMaxOthersPerMember * count) return;
    for (Slot slot = 0; slot < world.particles.slot_count(); ++slot) {
      if (!world.particles.IsOccupied(slot)) continue;
      if (world.rules.Between(body.group, world.particles.GroupOf(slot)).response == Response::kPass)
        continue;
      const Particle& other = world.particles[slot];
      others_.push_back(TrackOf(world.flight.ArcAt(other.path, world.tick).position, other.body.radius));
    }
    grid_.Build(others_);
  }

  [[nodiscard]] bool IsFree(const Vec3& position) {
    if (!IsClearOfOthers(position)) return false;
    if (!apart_) return true;
    const Cell low = CellOf(position - 2 * radius_);
    const Cell high = CellOf(position + 2 * radius_);
    for (std::int64_t x = low[0]; x <= high[0]; ++x) {
      for (std::int64_t y = low[1]; y <= high[1]; ++y) {
        for (std::int64_t z = low[2]; z <= high[2]; ++z) {
          if (!IsFreeIn({x, y, z}, position)) return false;
        }
      }
    }
    return true;
  }

  void Take(const Vec3& position) {
    if (!apart_) return;
    std::uint32_t& latest = latest_in_cell_[CellOf(position)];
    taken_.push_back({position, latest});
    latest = static_cast<std::uint32_t>(taken_.size());
  }

 private:
  using Cell = std::array<std::int64_t, 3>;
  struct Taken {
    Vec3 position;
    std::uint32_t earlier;  // In the same cell; counts from 1.
  };

  // Rounded up.
  [[nodiscard]] static Track TrackOf(const Vec3& position, double radius) {
    return {.centre = position,
            .reach = static_cast<float>(radius * (1 + std::numeric_limits<float>::epsilon()))};
  }

  [[nodiscard]] bool IsClearOfOthers(const Vec3& position) {
    const Track track = TrackOf(position, radius_);
    const SphereGrid::Kinds kinds = SphereGrid::Kinds().set();
    const SphereGrid::Search search{Closeness::kReach, kinds, kMaxNeighbours, near_};
    near_.clear();
    return grid_.FindLarger(track, search) && grid_.FindSmaller(track, search) &&
           std::ranges::none_of(near_, [&](std::uint32_t other) {
             return Reach{position, radius_}.Overlaps(others_[other].Within(Closeness::kReach));
           });
  }

  [[nodiscard]] Cell CellOf(const Vec3& position) const {
    const Vec3 cell = glm::floor(position / (4 * radius_));
    return {std::llround(cell.x), std::llround(cell.y), std::llround(cell.z)};
  }

  [[nodiscard]] bool IsFreeIn(const Cell& cell, const Vec3& position) const {
    const auto latest = latest_in_cell_.find(cell);
    for (std::uint32_t next = latest == latest_in_cell_.end() ? 0 : latest->second; next != 0;
         next = taken_[next - 1].earlier) {
      if (geometry::SquaredLength(taken_[next - 1].position - position) < 4 * radius_ * radius_) return false;
    }
    return true;
  }

  double radius_;
  bool apart_;
  std::vector<Track> others_;
  SphereGrid grid_;
  std::vector<std::uint32_t> near_;
  boost::unordered_flat_map<Cell, std::uint32_t> latest_in_cell_;
  std::vector<Taken> taken_;
};

// Under a plane lock, the direction is uniform within the plane.
Vec3 WithinLock(const Vec3& direction, const Vec3& lock) {
  const Vec3 within = geometry::Across(direction, lock);
  return lock == Vec3{0} || within == Vec3{0} ? direction : glm::normalize(within);
}

Vec3 DirectionInCone(const Emitter& emitter, Random& random) {
  const Vec3 axis = glm::normalize(emitter.direction / geometry::LargestMagnitude(emitter.direction));
  const double least_cosine = geometry::SineCosineOfDegrees(emitter.cone_degrees).cosine;
  const double cosine = 1 - (1 - least_cosine) * 0.5 * (1 + random.Signed());
  const Vec3 sideways = glm::normalize(geometry::Across(random.Direction(), axis));
  return cosine * axis + std::sqrt(std::max(1 - cosine * cosine, 0.0)) * sideways;
}

}  // namespace

ParticleId SpawnCloud(WorldState& world, const ParticleSpec& spec, const Cloud& cloud) {
  const ParticleId first{world.next_particle_id};
  Random random(cloud.seed ? Digest(*cloud.seed) : Digest(world.seed, first));
  std::optional<Room> room;
  if (cloud.spread != Vec3{0}) room.emplace(world, spec.body, cloud.count);
  int failures = 0;
  ParticleSpec member = spec;
  for (std::uint64_t index = 0; index < cloud.count; ++index) {
    bool placed = false;
    for (int tries = 0; tries < kMaxTries && !placed; ++tries) {
      member.state.position = spec.state.position + cloud.spread * random.InCube();
      placed = !room || room->IsFree(member.state.position);
    }
    if (room && placed) room->Take(member.state.position);
    failures = placed ? 0 : failures + 1;
    if (failures == kMaxFailures) room.reset();
    member.state.velocity =
        spec.state.velocity + cloud.speed * WithinLock(random.Direction(), world.flight.lock());
    world.Spawn(member);
  }
  return first;
}

std::uint64_t Emit(WorldState& world) {
  std::uint64_t left_out = 0;
  for (auto& [id, placed] : world.emitters) {
    const Emitter& emitter = placed.emitter;
    const double seconds = static_cast<double>(world.tick + 1 - placed.since) / world.tick_rate;
    auto owed = static_cast<std::uint64_t>(std::ceil(emitter.rate * seconds - kRoundingParticles));
    if (emitter.count > 0) owed = std::min(owed, emitter.count);
    Random random(placed.random_state);
    ParticleSpec member = emitter.particle;
    for (; placed.emitted < owed && world.particles.size() < world.particle_limit; ++placed.emitted) {
      member.state.position = emitter.particle.state.position + emitter.spread * random.InCube();
      member.state.velocity =
          emitter.particle.state.velocity +
          emitter.speed * WithinLock(DirectionInCone(emitter, random), world.flight.lock());
      world.Spawn(member);
    }
    if (placed.emitted < owed) left_out += owed - std::exchange(placed.emitted, owed);
    placed.random_state = random.state();
  }
  return left_out;
}

bool IsExhausted(const PlacedEmitter& placed) {
  return placed.emitter.rate == 0 || (placed.emitter.count > 0 && placed.emitted >= placed.emitter.count);
}

}  // namespace carom::physics
