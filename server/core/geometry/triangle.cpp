#include "server/core/geometry/triangle.h"

#include "server/core/geometry/convex_sweep.h"

namespace carom::geometry {
namespace {

// A triangle that is thinner than this share of its length acts as its edges: its normal would be noise.
// Even one that spans the world then leaves a slit no wider than the smallest sphere.
constexpr double kThinnestShare = 1e-14;

constexpr int Next(int corner) { return corner == 2 ? 0 : corner + 1; }

struct NearestOnEdge {
  Vec3 offset{kInfinity};  // From the nearest point to the sphere's centre.
  Vec3 edge{0};            // Zero at a corner.
};

NearestOnEdge FindNearest(const Vec3& from, const Vec3& to, const Vec3& point) {
  const Vec3 edge = to - from;
  const Vec3 offset = point - from;
  const double along = glm::dot(offset, edge);
  const double length_squared = SquaredLength(edge);
  if (along <= 0) return {offset};
  if (along >= length_squared) return {point - to};
  return {offset - edge * (along / length_squared), edge};
}

Touch MeasureEdge(const NearestOnEdge& nearest, double radius) {
  const double distance = glm::length(nearest.offset);
  if (distance == 0) return {.gap = -radius, .normal = {0, 1, 0}, .curvature = {.across = 1 / radius}};
  const Vec3 axis = nearest.edge == Vec3{0} ? Vec3{0} : glm::normalize(nearest.edge);
  const double curvature = 1 / distance;
  // Rounding in a long edge leaves a part along it, which matters beside a tiny radius.
  return {.gap = distance - radius,
          .normal = Across(nearest.offset, axis) * curvature,
          .curvature = {.axis = axis, .across = curvature}};
}

}  // namespace

Triangle::Triangle(const Vec3& a, const Vec3& b, const Vec3& c) : corners_{a, b, c} {
  const std::array lengths{SquaredLength(b - a), SquaredLength(c - b), SquaredLength(a - c)};
  const auto longest = std::max_element(lengths.begin(), lengths.end());
  std::rotate(corners_.begin(), corners_.begin() + (longest - lengths.begin()), corners_.end());
  if (*longest == 0) return;

  // Crossing two perpendicular vectors keeps the long edge in the plane, however thin the triangle.
  const Vec3 axis = glm::normalize(corners_[1] - corners_[0]);
  const Vec3 normal = glm::cross(axis, Across(corners_[2] - corners_[0], axis));
  if (SquaredLength(normal) > kThinnestShare * kThinnestShare * *longest) normal_ = glm::normalize(normal);
}

Bounds Triangle::Extent() const {
  Bounds bounds;
  for (const Vec3& corner : corners_) bounds.Grow(corner);
  return bounds;
}

std::array<Vec3, 4> Triangle::BoundingNormals() const {
  const auto unit = [](const Vec3& v) { return SquaredLength(v) > 0 ? glm::normalize(v) : Vec3{0}; };
  const Vec3 axis = unit(corners_[1] - corners_[0]);
  if (!HasFace()) {
    const Vec3 across = unit(glm::cross(axis, std::abs(axis.x) < 0.5 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
    return {glm::cross(axis, across), across, -across, axis};
  }
  std::array<Vec3, 4> normals{normal_};
  for (int corner = 0; corner < 3; ++corner)
    normals[corner + 1] = unit(glm::cross(corners_[Next(corner)] - corners_[corner], normal_));
  return normals;
}

bool Triangle::IsWithinEdge(int corner, const Vec3& point) const {
  const Vec3& from = corners_[corner];
  return glm::dot(glm::cross(normal_, corners_[Next(corner)] - from), point - from) >= 0;
}

bool Triangle::IsOverFace(const Vec3& point) const {
  // The last two tests keep rounding from drawing a sliver's sharp ends out along its line.
  const Vec3 edge = corners_[1] - corners_[0];
  return IsWithinEdge(0, point) && IsWithinEdge(1, point) && IsWithinEdge(2, point) &&
         glm::dot(point - corners_[0], edge) >= 0 && glm::dot(point - corners_[1], edge) <= 0;
}

bool Triangle::MayBeWithin(const Vec3& point, double range) const {
  const double height = glm::dot(point - corners_[0], normal_);
  const double squared_room = range * range - height * height;
  if (squared_room < 0) return false;
  for (int corner = 0; corner < 3; ++corner) {
    const Vec3 edge = corners_[Next(corner)] - corners_[corner];
    const double inside = glm::dot(glm::cross(normal_, edge), point - corners_[corner]);
    if (inside < 0 && inside * inside > squared_room * SquaredLength(edge)) return false;
  }
  return true;
}

bool Triangle::IsBelow(const Triangle& floor, const Vec3& point, double margin) const {
  const auto height = [&](const Vec3& place) { return glm::dot(place - floor.corners_[0], floor.normal_); };
  const double side = std::copysign(1.0, height(point));
  return std::max({side * height(corners_[0]), side * height(corners_[1]), side * height(corners_[2])}) <=
         margin;
}

Touch Triangle::MeasureFace(const Sphere& sphere) const {
  const double height = glm::dot(sphere.centre - corners_[0], normal_);
  return {.gap = std::abs(height) - sphere.radius, .normal = height < 0 ? -normal_ : normal_};
}

[[gnu::flatten]] Touch Triangle::Measure(const Sphere& sphere) const {
  if (HasFace() && IsOverFace(sphere.centre)) return MeasureFace(sphere);

  NearestOnEdge nearest;
  for (int corner = 0; corner < 3; ++corner) {
    const NearestOnEdge candidate = FindNearest(corners_[corner], corners_[Next(corner)], sphere.centre);
    if (SquaredLength(candidate.offset) < SquaredLength(nearest.offset)) nearest = candidate;
  }
  const double overhang = sphere.tolerance / 2;
  if (HasFace() && SquaredLength(Across(nearest.offset, normal_)) <= overhang * overhang) {
    return MeasureFace(sphere);
  }
  return MeasureEdge(nearest, sphere.radius);
}

[[gnu::flatten]] bool Triangle::SweepFace(const MovingSphere& sphere, double& time, std::uint32_t piece,
                                          FirstHit& hit) const {
  const Arc& arc = sphere.arc;
  hit.CountWork(1);
  const double height = glm::dot(arc.PositionAt(time) - corners_[0], normal_);
  const double gap = std::abs(height) - sphere.radius;
  if (gap < -sphere.skin / 4 || !HasFace()) return true;

  const double side = std::copysign(1.0, height);
  const Vec3 velocity = arc.VelocityAt(time);
  const double rate = side * glm::dot(velocity, normal_);
  const double acceleration = side * glm::dot(arc.acceleration, normal_);
  if (rate > 0 && acceleration >= 0) return false;
  if (gap <= sphere.skin && !IsSteep(rate, 2 * sphere.skin, 0, velocity, arc.acceleration)) {
    // The sphere slides along the plane.
    return time + TimeToClose(gap + sphere.skin, rate, acceleration) <= hit.limit();
  }
  // A straight path gets the same bits without the square root.
  const double seconds = acceleration == 0 && rate < 0 ? std::max(gap, 0.0) / -rate
                                                       : TimeToClose(std::max(gap, 0.0), rate, acceleration);
  time += seconds;
  if (time > hit.limit()) return false;
  const double closing = rate + acceleration * seconds;
  if (!IsOverFace(arc.PositionAt(time))) return true;
  if (!IsSteep(closing, sphere.skin, 0, arc.VelocityAt(time), arc.acceleration)) return true;
  hit.Offer(time, piece);
  return false;
}

[[gnu::flatten]] void Triangle::SweepRim(const MovingSphere& sphere, double time, std::uint32_t piece,
                                         FirstHit& hit) const {
  SweepConvex(sphere, time, piece, hit, [this](const Sphere& at) { return Measure(at); });
}

double Triangle::TimeOnFace(const MovingSphere& sphere) const {
  const auto time_to_pass = [&](const Vec3& point, const Vec3& outward) {
    return TimeToReach(sphere.arc, outward, glm::dot(point, outward) + sphere.tolerance);
  };
  const Vec3 axis = glm::normalize(corners_[1] - corners_[0]);
  double time = std::min(time_to_pass(corners_[0], -axis), time_to_pass(corners_[1], axis));
  for (int corner = 0; corner < 3; ++corner) {
    const Vec3 outward = glm::normalize(glm::cross(corners_[Next(corner)] - corners_[corner], normal_));
    time = std::min(time, time_to_pass(corners_[corner], outward));
  }
  return time;
}

}  // namespace carom::geometry
