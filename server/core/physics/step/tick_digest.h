// The digest of what one tick did.
//
// Journals store it, so this formula is a stored format: after a change to it, every journal seems to
// diverge. tests/core/physics/pinned_scenes.cpp pins a value.
#pragma once

#include <bit>
#include <cstdint>

#include "server/core/geometry/moving_sweep.h"
#include "server/core/physics/sweep/swept_integrator.h"

namespace carom::physics {

// Words are taken in pairs, with one wide multiplication for each and none waiting for another. That takes a
// fraction of the time of a call to Digest.
class Mixer {
 public:
  template <class First, class Second>
  void Add(First first, Second second) {
    // Each place has a key of its own, so that order counts and a zero does not hide its partner.
    const std::uint64_t a = std::bit_cast<std::uint64_t>(first) ^ (key_ += kKeyStep);
    const std::uint64_t b = std::bit_cast<std::uint64_t>(second) ^ (key_ += kKeyStep);
    const __uint128_t product = __uint128_t{a} * b;
    sum_ += static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }

  void Add(const Vec3& first, const Vec3& second) {
    Add(first.x, second.x);
    Add(first.y, second.y);
    Add(first.z, second.z);
  }

  // The result is fit to be summed with others, even if they have words in common.
  [[nodiscard]] std::uint64_t Finish() const { return (sum_ ^ (sum_ >> 32)) * kKeyStep; }

 private:
  static constexpr std::uint64_t kKeyStep = 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio.

  std::uint64_t key_ = 0;
  std::uint64_t sum_ = 0;
};

// A particle's part of the digest. It is zero unless the tick has worked on the particle: being looked at is
// not enough, since a restored world may look at particles that the original does not. The spin counts only
// where the tick has set it.
[[nodiscard]] inline std::uint64_t Mix(const Particle& particle, const TickProgress& progress) {
  if (!progress.arrived && progress.change == PathChange::kSamePath) return 0;
  const Path& path = particle.path;
  Mixer mixer;
  mixer.Add(path.arc.position, path.arc.velocity);
  mixer.Add(path.arc.acceleration, progress.spun ? particle.spin : Vec3{0});
  mixer.Add(particle.id, path.offset);
  mixer.Add(path.tick, static_cast<std::uint64_t>(path.motion));
  return mixer.Finish();
}

[[nodiscard]] inline std::uint64_t Mix(ColliderId id, const geometry::MovingPose& motion) {
  Mixer mixer;
  mixer.Add(motion.pose.rotation()[0], motion.pose.rotation()[1]);
  mixer.Add(motion.velocity, motion.spin);
  mixer.Add(motion.pose.position(), Vec3{static_cast<double>(id), 0, 0});
  return mixer.Finish();
}

// `sum` is over the particles that the tick moved on to a new segment or removed, and the driven colliders.
[[nodiscard]] inline std::uint32_t TickDigest(Tick tick, std::uint64_t particle_count, std::uint64_t sum) {
  Mixer mixer;
  mixer.Add(tick, particle_count);
  mixer.Add(sum, std::uint64_t{0});
  return static_cast<std::uint32_t>(mixer.Finish() >> 32);
}

}  // namespace carom::physics
