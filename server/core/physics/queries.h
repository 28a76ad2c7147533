// Questions about a world as it stands. They change nothing, and take everything to be still.
#pragma once

#include <optional>
#include <vector>

#include "server/core/geometry/bvh.h"
#include "server/core/physics/colliders/collider_index.h"
#include "server/core/physics/world.h"

namespace carom::physics {

// A ray or a ball that is sent through the world. It passes sensors, and whatever its group passes.
struct Probe {
  Vec3 position{0};
  Vec3 velocity{0};  // With a velocity of unit length, times are distances.
  double radius = kMinRadius;
  double seconds = 0;
  std::size_t reflections = 0;  // It ends at the hit after this many.
  Group group = kDefaultGroup;
  // If absent, every hit is a mirror.
  std::optional<double> restitution;  // Combined with that of what it hits, as a particle's would be.
  bool falls = false;                 // Under the world's gravity.
  bool meets_particles = true;
  ParticleId ignored{};  // Such as the ball that is being aimed.
};

struct ProbeHit {
  double time = 0;
  Vec3 centre{0};
  Vec3 point{0};
  Vec3 normal{0};         // Points at the probe.
  ColliderId collider{};  // Either `collider` or `particle` is zero.
  ParticleId particle{};
  std::optional<std::uint32_t> triangle;
};

struct Trace {
  std::vector<ProbeHit> hits;
  // Where the probe ends: when its time is up, at its last hit, or where it sticks, is absorbed or starts to
  // slide.
  Vec3 position{0};
  Vec3 velocity{0};
  bool has_circled =
      false;  // It was given up after crossing the faces of periodic space kMaxCellCrossings times.
};

inline constexpr int kMaxCellCrossings = 100'000;

// What a sphere touches. Both lists are in ascending order.
struct Overlap {
  std::vector<ParticleId> particles;
  std::vector<ColliderId> colliders;  // Sensors too.
};

// For one thread, and for as long as the world does not change. Making one takes time in proportion to the
// colliders, and the first question about particles in proportion to them: ask many questions of one.
class Queries {
 public:
  explicit Queries(const World& world);

  [[nodiscard]] Trace Follow(const Probe& probe);
  // What a sphere touches or overlaps.
  [[nodiscard]] Overlap Touching(const Vec3& centre, double radius);
  // Whether a ball of this group would touch a solid collider there, or any ball but `ignored`, that it does
  // not pass.
  [[nodiscard]] bool IsBlocked(const Vec3& centre, double radius, Group group, ParticleId ignored);

  // Tests against shapes and particles so far; some tens of nanoseconds each.
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  struct Ball {
    Vec3 centre;
    Slot slot;
  };

  void ListParticles();
  [[nodiscard]] std::optional<std::pair<double, Ball>> SweepParticles(const geometry::MovingSphere& sphere,
                                                                      const Probe& probe, double limit);

  const WorldState& world_;
  ColliderIndex colliders_;
  ColliderIndex everything_;  // With no rule that passes, and sensors as plain colliders.
  std::vector<Ball> balls_;
  std::optional<geometry::Bvh> ball_tree_;
  std::uint64_t work_ = 0;
};

}  // namespace carom::physics
