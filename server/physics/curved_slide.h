// One substep of a sphere that is held to a curved surface.
//
// This is RATTLE (Andersen, 1983): a parabola whose contact forces are chosen so that it ends on the
// surface, and then a velocity that is made tangent there. It is second-order, and we also restore the
// energy exactly. The parabola is swept like any other, with a skin as thick as its slight dip into the
// surface, so sliding never takes a sphere through anything.
#pragma once

#include <span>
#include <vector>

#include "server/physics/path.h"
#include "server/physics/projection.h"
#include "server/physics/scenery.h"

namespace carom::physics {

class CurvedSlide {
 public:
  CurvedSlide(const Scenery& scenery, const Flight& flight) : scenery_(scenery), flight_(flight) {}

  // Chooses a substep of at most `seconds_left`, given the contacts and their support at its start.
  void Plan(const geometry::Sphere& sphere, const Vec3& velocity, std::span<const Contact> contacts,
            const Projection& support, double seconds_left);

  [[nodiscard]] const geometry::MovingSphere& sphere() const { return sphere_; }
  [[nodiscard]] double duration() const { return duration_; }

  // Returns the state `time` seconds into the substep, on the surface and moving along it.
  [[nodiscard]] geometry::Arc Finish(double time, const Body& body);

  // The tests against pieces since the last call.
  [[nodiscard]] std::uint64_t TakeWork();

 private:
  [[nodiscard]] geometry::Touch MeasureAt(const Contact& contact, double time);
  void AimAtSurface(std::span<const Contact> contacts);
  [[nodiscard]] double FindDip(std::span<const Contact> contacts);
  [[nodiscard]] geometry::Touch FindSuccessor(const geometry::Touch& support) const;
  void RestoreEnergy(geometry::Arc& end, const Vec3& downhill, double time) const;

  const Scenery& scenery_;
  const Flight& flight_;
  geometry::MovingSphere sphere_;
  Vec3 pull_{0};
  Vec3 lean_{0};  // The contact forces turn with the surface: this is their share in the parabola.
  double duration_ = 0;
  boost::container::static_vector<Contact, 3> supports_;
  std::vector<Contact> touched_;
  std::vector<HalfSpace> half_spaces_;
  std::uint64_t work_ = 0;
};

}  // namespace carom::physics
