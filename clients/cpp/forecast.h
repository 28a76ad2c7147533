// Flies a particle a little way past the latest frame.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "carom/v1/state.pb.h"
#include "clients/cpp/snapshot.h"

namespace carom::client {

// Each particle is tried against each collider, several times a tick, for every frame of the display.
inline constexpr std::size_t kMaxForecastParticles = 16;
inline constexpr int kMaxForecastColliders = 64;

// A sketch of the server's physics, good for a fraction of a second. It knows gravity, wind, drag, the speed
// cap, the plane lock, pairs, and bounces off every shape but a mesh. It knows no friction, no other forces
// and no other particles, nor a particle's own material, which the stream does not have.
class Forecast {
 public:
  // Fills in the colliders that are not where the setting has them, as at a tick, in the order of their ids.
  using Colliders = std::function<void(double tick, std::vector<MovingCollider>&)>;

  Forecast(std::shared_ptr<const v1::Setting> setting, double tick_rate);

  // Whether the session is small enough, and has nothing that the sketch would get wrong: periodic space, a
  // seat that steers, or a solid mesh, part, belt, oscillation, one-sided surface, diffuse bounce or kick.
  [[nodiscard]] bool Covers(std::size_t particle_count) const;

  // Moves a particle of the named group on from one tick to a later one.
  void Fly(Particle& particle, std::string_view group, double from, double to,
           const Colliders& colliders = {}) const;

 private:
  struct Obstacle;

  [[nodiscard]] std::vector<Obstacle> ObstaclesFor(std::string_view group) const;
  [[nodiscard]] Vec3 Unlocked(const Vec3& vector) const;
  // Returns the seconds for which the particle is clear of the obstacle.
  double Meet(Particle& particle, Obstacle& obstacle) const;
  void Drift(Particle& particle, double seconds) const;

  std::shared_ptr<const v1::Setting> setting_;
  double tick_rate_;
  bool is_modelled_;
  Vec3 lock_{0};  // The plane lock's normal, of unit length. Zero if there is no lock.
};

}  // namespace carom::client
