// What the surfaces that a sphere touches at one instant do to it. Everything is per unit of mass.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/core/physics/colliders/contact.h"
#include "server/core/physics/model/path.h"
#include "server/core/physics/sweep/projection.h"

namespace carom::physics {

// A contact is a lasting one if the acceleration that presses on it, which must be positive, would cancel
// its rebound within this many seconds.
[[nodiscard]] double LastingSeconds(double restitution, double pressing, const geometry::Sphere& sphere);

// An upper bound on the acceleration that presses on a contact: the whole pull, and whatever else closes the
// gap.
[[nodiscard]] inline double MostPressing(const Contact& contact, const Vec3& velocity, const Vec3& pull) {
  return glm::length(pull) + std::max(-contact.FallingAway(velocity), 0.0);
}

// A speed along the normal that is less than this may be part of a lasting contact.
[[nodiscard]] double LastingSpeed(const Contact& contact, double restitution, const Vec3& velocity,
                                  const Vec3& pull, const geometry::Sphere& sphere);

// Applies the impulse of friction that goes with `normal_impulse`, also to the spin, and returns it.
Vec3 ApplyImpactFriction(const Contact& contact, double normal_impulse, double radius, State& state);

// Holds scratch space, so each thread has its own. The tag of each Push is an index into the contacts.
class ContactSolver {
 public:
  explicit ContactSolver(const Flight& flight) : flight_(flight) {}

  // Changes the velocity and spin until no contact is closing. Contacts that close together are solved
  // together, and those that this makes close are the next wave. Returns false if the waves ran out first,
  // and took away a speed that would have lasted.
  [[nodiscard]] bool Bounce(std::span<const Contact> contacts, double radius, State& state);

  // What each contact gave in the latest Bounce.
  [[nodiscard]] std::span<const double> impulses() const { return impulses_; }
  [[nodiscard]] std::span<const Vec3> frictions() const { return frictions_; }

  // Whether the contacts, as they move, leave the sphere no way out.
  [[nodiscard]] bool IsSqueezed(std::span<const Contact> contacts, const Vec3& velocity);
  // As IsSqueezed, for contacts that do not touch yet, by the end of `seconds`.
  [[nodiscard]] bool IsSqueezedWithin(std::span<const Contact> contacts, double seconds);

  // Returns the velocity without the hops that are too short to follow. Elastic contacts turn the
  // velocity rather than shorten it.
  [[nodiscard]] Vec3 Settle(std::span<const Contact> contacts, const Vec3& velocity, const Vec3& pull,
                            const geometry::Sphere& sphere);

  // The acceleration under `pull` and the contacts that the sphere moves along. No pushes: it is free.
  [[nodiscard]] Projection Support(std::span<const Contact> contacts, const Vec3& velocity, const Vec3& pull);

  // The shortest move that ends every overlap.
  [[nodiscard]] Projection Separate(std::span<const Contact> contacts);

  [[nodiscard]] bool has_lock() const { return flight_.lock() != Vec3{0}; }

  void CountWork(std::uint64_t operations) { work_ += operations; }
  // Returns how many half-spaces the solver has looked at, and resets that count.
  [[nodiscard]] std::uint64_t TakeWork();

 private:
  // Projects onto a half-space for each visible contact for which `least` gives a bound.
  template <class Least>
  Projection Solve(std::span<const Contact> contacts, const Vec3& start, Least least);

  const Flight& flight_;
  std::vector<HalfSpace> half_spaces_;
  std::vector<double> impulses_;
  std::vector<Vec3> frictions_;
  std::uint64_t work_ = 0;
};

// The speed of the fastest surface.
[[nodiscard]] double SurfaceSpeed(std::span<const Contact> contacts);

}  // namespace carom::physics
