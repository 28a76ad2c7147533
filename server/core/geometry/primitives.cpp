// Boxes, capsules (a sphere is one of no height) and cylinders.
//
// From outside, each is one convex piece. A hollow one also has walls, which are what a sphere meets
// while its centre is within. Inside a solid one the gap goes on falling, so a sphere that is put there
// can only move towards the surface.

#include "server/core/geometry/concave_sweep.h"
#include "server/core/geometry/convex_sweep.h"
#include "server/core/geometry/shape.h"

namespace carom::geometry {
namespace {

constexpr Vec3 kUp{0, 1, 0};

Vec3 UnitAlong(int axis, double sign) {
  Vec3 unit{0};
  unit[axis] = sign < 0 ? -1 : 1;
  return unit;
}

// The touch with everything within `core_radius` of a point, or of a line along `axis`, given the offset
// of the sphere's centre from it.
Touch MeasureRound(const Vec3& offset, const Vec3& axis, double core_radius, const Sphere& sphere) {
  const double distance = glm::length(offset);
  const Vec3 fallback = axis == Vec3{0} ? kUp : Vec3{1, 0, 0};
  return {.gap = distance - core_radius - sphere.radius,
          .normal = distance > 0 ? offset / distance : fallback,
          .curvature = {.axis = axis, .across = 1 / std::max(distance, sphere.tolerance)}};
}

// How far from the middle of a round room the centre may go. A sphere that does not fit is held there.
double RoomWithin(double wall_radius, double radius, double tolerance) {
  return std::max(wall_radius - radius, tolerance);
}

Touch MeasureRoundWall(const Vec3& offset, const Vec3& axis, double wall_radius, const Sphere& sphere) {
  Touch touch = MeasureRound(offset, axis, 0, sphere);
  touch.gap = RoomWithin(wall_radius, sphere.radius, sphere.tolerance) - glm::length(offset);
  touch.normal = -touch.normal;
  touch.curvature.across = -touch.curvature.across;
  return touch;
}

Touch MeasureFlatWall(int axis, double sign, double half_extent, const Sphere& sphere) {
  return {.gap = half_extent - sign * sphere.centre[axis] - sphere.radius, .normal = UnitAlong(axis, -sign)};
}

struct Box {
  static constexpr int kWalls = 6;
  Vec3 half_extents;

  [[nodiscard]] Vec3 HalfSize() const { return half_extents; }

  [[nodiscard]] int FaceAxis(const Vec3& centre) const {
    const Vec3 beyond = glm::abs(centre) - half_extents;
    return beyond.y >= beyond.x && beyond.y >= beyond.z ? 1 : (beyond.x >= beyond.z ? 0 : 2);
  }

  [[nodiscard]] Touch MeasureOutside(const Sphere& sphere) const {
    Vec3 offset{0};
    Vec3 edge{0};
    int axes_beyond = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double beyond = std::abs(sphere.centre[axis]) - half_extents[axis];
      if (beyond > sphere.tolerance / 4) {
        offset[axis] = std::copysign(beyond, sphere.centre[axis]);
        ++axes_beyond;
      } else {
        edge[axis] = 1;
      }
    }
    if (axes_beyond > 1) return MeasureRound(offset, edge, 0, sphere);
    const int axis = FaceAxis(sphere.centre);
    return {.gap = std::abs(sphere.centre[axis]) - half_extents[axis] - sphere.radius,
            .normal = UnitAlong(axis, sphere.centre[axis])};
  }

  [[nodiscard]] double TimeOnFace(const MovingSphere& sphere, double /*limit*/) const {
    const int face = FaceAxis(sphere.arc.position);
    double time = kInfinity;
    for (const int axis : {(face + 1) % 3, (face + 2) % 3}) {
      for (const double sign : {-1.0, 1.0}) {
        time = std::min(
            time, TimeToReach(sphere.arc, UnitAlong(axis, sign), half_extents[axis] + sphere.tolerance));
      }
    }
    return time;
  }

  [[nodiscard]] Touch MeasureWall(int wall, const Sphere& sphere) const {
    return MeasureFlatWall(wall / 2, wall % 2 == 0 ? -1 : 1, half_extents[wall / 2], sphere);
  }
  [[nodiscard]] static bool IsRound(int /*wall*/) { return false; }
  [[nodiscard]] static double SweepRoundWall(const MovingSphere& /*sphere*/, double /*limit*/) {
    return kInfinity;
  }
};

double FirstOf(const ExitTimes& exits) { return exits.empty() ? kInfinity : exits.front(); }

struct Capsule {
  static constexpr int kWalls = 1;
  double radius;
  double half_height;

  [[nodiscard]] Vec3 HalfSize() const { return {radius, radius + half_height, radius}; }
  [[nodiscard]] Vec3 Offset(const Vec3& centre) const {
    return {centre.x, centre.y - std::clamp(centre.y, -half_height, half_height), centre.z};
  }
  [[nodiscard]] Vec3 Axis(const Vec3& centre) const {
    return std::abs(centre.y) < half_height ? kUp : Vec3{0};
  }

  [[nodiscard]] Touch MeasureOutside(const Sphere& sphere) const {
    return MeasureRound(Offset(sphere.centre), Axis(sphere.centre), radius, sphere);
  }
  [[nodiscard]] static double TimeOnFace(const MovingSphere& /*sphere*/, double /*limit*/) {
    return kInfinity;
  }

  [[nodiscard]] Touch MeasureWall(int /*wall*/, const Sphere& sphere) const {
    return MeasureRoundWall(Offset(sphere.centre), Axis(sphere.centre), radius, sphere);
  }
  [[nodiscard]] static bool IsRound(int /*wall*/) { return true; }

  [[nodiscard]] double SweepRoundWall(const MovingSphere& sphere, double limit) const {
    const double room = RoomWithin(radius, sphere.radius, sphere.tolerance);
    if (half_height == 0) return FirstOf(FindExits(sphere.arc, room, sphere.skin, limit));

    // Whatever leaves the endless tube has left the capsule; a cap's ball counts only beyond its end.
    double time = FirstOf(FindExits(AcrossY(sphere.arc), room, sphere.skin, limit));
    for (const double sign : {-1.0, 1.0}) time = std::min(time, SweepCap(sphere, room, sign, limit));
    return time;
  }

  [[nodiscard]] double SweepCap(const MovingSphere& sphere, double room, double sign, double limit) const {
    Arc arc = sphere.arc;
    arc.position.y -= sign * half_height;
    // A parabola is beyond the end for at most two intervals. Each is swept from its own start, where
    // the distance from the cap's centre is the distance from the capsule's axis.
    double start = 0;
    for (int interval = 0; interval < 2; ++interval) {
      const Vec3 outward = sign * kUp;
      const double wait = interval == 0 && sign * arc.position.y > 0 ? 0 : TimeToReach(arc, outward, 0);
      if (start + wait > limit) break;
      start += wait;
      arc = {arc.PositionAt(wait), arc.VelocityAt(wait), arc.acceleration};
      const double stay = std::min(TimeToReach(arc, -outward, sphere.tolerance), limit - start);
      if (const double exit = FirstOf(FindExits(arc, room, sphere.skin, stay)); exit < kInfinity)
        return start + exit;
      start += stay;
      arc = {arc.PositionAt(stay), arc.VelocityAt(stay), arc.acceleration};
    }
    return kInfinity;
  }
};

struct Cylinder {
  static constexpr int kWalls = 3;
  static constexpr int kSideWall = 2;
  double radius;
  double half_height;

  [[nodiscard]] Vec3 HalfSize() const { return {radius, half_height, radius}; }

  [[nodiscard]] Touch MeasureOutside(const Sphere& sphere) const {
    const Touch side = MeasureRound(Across(sphere.centre, kUp), kUp, radius, sphere);
    const Vec3 cap_normal = UnitAlong(1, sphere.centre.y);
    const double beyond_side = side.gap + sphere.radius;
    const double beyond_cap = std::abs(sphere.centre.y) - half_height;
    if (std::min(beyond_side, beyond_cap) <= sphere.tolerance / 4) {
      return beyond_side > beyond_cap ? side : Touch{.gap = beyond_cap - sphere.radius, .normal = cap_normal};
    }
    // Around the rim the centre keeps to a torus.
    Touch rim = MeasureRound(beyond_side * side.normal + beyond_cap * cap_normal,
                             glm::cross(kUp, side.normal), 0, sphere);
    rim.curvature.along = glm::dot(rim.normal, side.normal) * side.curvature.across;
    return rim;
  }

  [[nodiscard]] double TimeOnFace(const MovingSphere& sphere, double limit) const {
    return FirstOf(FindExits(AcrossY(sphere.arc), radius + sphere.tolerance, 0, limit));
  }

  [[nodiscard]] Touch MeasureWall(int wall, const Sphere& sphere) const {
    if (wall == kSideWall) return MeasureRoundWall(Across(sphere.centre, kUp), kUp, radius, sphere);
    return MeasureFlatWall(1, wall == 0 ? -1 : 1, half_height, sphere);
  }
  [[nodiscard]] static bool IsRound(int wall) { return wall == kSideWall; }
  [[nodiscard]] double SweepRoundWall(const MovingSphere& sphere, double limit) const {
    const double room = RoomWithin(radius, sphere.radius, sphere.tolerance);
    return FirstOf(FindExits(AcrossY(sphere.arc), room, sphere.skin, limit));
  }
};

// The walls are the pieces from 0, and the outside follows them.
template <class Form>
class Primitive final : public Shape {
 public:
  Primitive(const Form& form, Fill fill) : form_(form), fill_(fill) {}

  [[nodiscard]] std::optional<Bounds> Extent() const override {
    return Bounds{-form_.HalfSize(), form_.HalfSize()};
  }

  [[nodiscard]] std::uint32_t PieceCount() const override { return kOutside + 1; }

  [[nodiscard]] Touch Measure(std::uint32_t piece, const Sphere& sphere) const override {
    Touch touch =
        piece == kOutside ? form_.MeasureOutside(sphere) : form_.MeasureWall(static_cast<int>(piece), sphere);
    touch.piece = piece;
    return touch;
  }

  std::size_t Gather(const Sphere& sphere, std::vector<Touch>& touches) const override {
    const bool within = IsWithinWalls(sphere);
    for (std::uint32_t piece = within ? 0 : kOutside; piece < (within ? kOutside : kOutside + 1); ++piece) {
      if (const Touch touch = Measure(piece, sphere); touch.gap <= sphere.tolerance) touches.push_back(touch);
    }
    return 1;
  }

  void Sweep(const MovingSphere& sphere, FirstHit& hit) const override {
    const Sphere start = sphere.At(0);
    if (!IsWithinWalls(start)) {
      SweepConvex(sphere, 0, kOutside, hit, [this](const Sphere& at) { return form_.MeasureOutside(at); });
      return;
    }
    for (int wall = 0; wall < Form::kWalls; ++wall) {
      if (Form::IsRound(wall)) {
        if (form_.MeasureWall(wall, start).gap < -sphere.skin / 4) hit.NoteOverlap();
        hit.CountWork(1);
        hit.Offer(form_.SweepRoundWall(sphere, hit.limit()), wall);
      } else {
        SweepConvex(sphere, 0, wall, hit, [&](const Sphere& at) { return form_.MeasureWall(wall, at); });
      }
    }
  }

  [[nodiscard]] double TimeOnFace(std::uint32_t piece, const MovingSphere& sphere,
                                  double limit) const override {
    return piece == kOutside ? form_.TimeOnFace(sphere, limit) : kInfinity;
  }

 private:
  static constexpr std::uint32_t kOutside = Form::kWalls;

  [[nodiscard]] bool IsWithinWalls(const Sphere& sphere) const {
    return fill_ == Fill::kHollow && form_.MeasureOutside(sphere).gap < -sphere.radius;
  }

  Form form_;
  Fill fill_;
};

}  // namespace

ShapePtr MakeBox(const Vec3& half_extents, Fill fill) {
  return MakeWithSpec<Primitive<Box>>({ShapeSpec::Kind::kBox, half_extents, fill}, Box{half_extents}, fill);
}

ShapePtr MakeSphere(double radius, Fill fill) { return MakeCapsule(radius, 0, fill); }

ShapePtr MakeCapsule(double radius, double half_height, Fill fill) {
  return MakeWithSpec<Primitive<Capsule>>({ShapeSpec::Kind::kCapsule, {radius, half_height, 0}, fill},
                                          Capsule{radius, half_height}, fill);
}

ShapePtr MakeCylinder(double radius, double half_height, Fill fill) {
  return MakeWithSpec<Primitive<Cylinder>>({ShapeSpec::Kind::kCylinder, {radius, half_height, 0}, fill},
                                           Cylinder{radius, half_height}, fill);
}

}  // namespace carom::geometry
