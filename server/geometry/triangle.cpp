#include "server/geometry/triangle.h"

#include "server/geometry/convex_sweep.h"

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

bool Triangle::IsBeside(const Arc& arc, double duration, double distance_squared) const {
  for (int corner = 0; corner < 3; ++corner) {
    const Vec3 outward = glm::cross(corners_[Next(corner)] - corners_[corner], normal_);
    const double approach = std::min(glm::dot(arc.velocity, outward), 0.0) +
                            std::min(glm::dot(arc.acceleration, outward), 0.0) * duration;
    const double least = glm::dot(arc.position - corners_[corner], outward) + approach * duration;
    if (least > 0 && least * least > distance_squared * SquaredLength(outward)) return true;
  }
  return false;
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

[[gnu::flatten]] bool Triangle::SweepFace(const MovingSphere& sphere, Approach& approach, std::uint32_t piece,
                                          FirstHit& hit) const {
  const Arc& arc = sphere.arc;
  hit.CountWork(1);
  const double height = glm::dot(arc.PositionAt(approach.time) - corners_[0], normal_);
  const double gap = std::abs(height) - sphere.radius;
  if (gap < -sphere.skin / 4 || !HasFace()) return true;

  const double side = std::copysign(1.0, height);
  const Vec3 velocity = arc.VelocityAt(approach.time);
  const double rate = side * glm::dot(velocity, normal_);
  const double acceleration = side * glm::dot(arc.acceleration, normal_);
  if (gap <= sphere.skin && !IsSteep(rate, 2 * sphere.skin, 0, velocity, arc.acceleration)) {
    // It slides along the plane.
    return approach.time + TimeToClose(gap + sphere.skin, rate, acceleration) <= hit.limit();
  }
  const double seconds = TimeToClose(std::max(gap, 0.0), rate, acceleration);
  approach.time += seconds;
  if (approach.time > hit.limit()) return false;
  const double closing = rate + acceleration * seconds;
  if (!IsOverFace(arc.PositionAt(approach.time))) {
    approach.is_landing = closing < 0;
    return true;
  }
  if (!IsSteep(closing, sphere.skin, 0, arc.VelocityAt(approach.time), arc.acceleration)) return true;
  hit.Offer(approach.time, piece);
  return false;
}

[[gnu::flatten]] void Triangle::SweepRim(const MovingSphere& sphere, const Approach& approach,
                                         std::uint32_t piece, FirstHit& hit) const {
  const double left = hit.limit() - approach.time;
  if (left < 0) return;
  if (approach.is_landing) {
    // Most such triangles are passed to one side, by more than the sphere is wide where the plane cuts it.
    const Arc arrival = sphere.arc.From(approach.time);
    const Vec3 normal = MeasureFace(sphere.At(approach.time)).normal;
    const double closing = glm::dot(arrival.velocity, normal);
    const double acceleration = glm::dot(arrival.acceleration, normal);
    const double passage = TimeToClose(2 * sphere.radius, closing, acceleration);
    const double seconds = std::min(passage, left);
    const double outer = sphere.radius + sphere.skin;
    const double depth = (std::abs(closing) + std::abs(acceleration) * seconds) * seconds + 2 * sphere.skin;
    if ((acceleration <= 0 || passage >= left) &&
        IsBeside(arrival, seconds, outer * std::min(2 * depth, outer)))
      return;
  }
  SweepConvex(sphere, approach.time, piece, hit, [this](const Sphere& at) { return Measure(at); });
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
