#include "server/geometry/pose.h"

#include "server/geometry/elementary.h"

namespace carom::geometry {
namespace {

glm::dmat3 TurnAbout(int axis, double degrees) {
  const auto [sine, cosine] = SineCosineOfDegrees(degrees);
  const int first = (axis + 1) % 3;
  const int second = (axis + 2) % 3;
  glm::dmat3 turn{1};
  turn[first][first] = cosine;
  turn[first][second] = sine;
  turn[second][first] = -sine;
  turn[second][second] = cosine;
  return turn;
}

}  // namespace

Pose::Pose(const Vec3& position, const Vec3& rotation_degrees)
    : position_(position),
      turned_(rotation_degrees != Vec3{0}),
      rotation_(TurnAbout(2, rotation_degrees.z) * TurnAbout(1, rotation_degrees.y) *
                TurnAbout(0, rotation_degrees.x)) {}

Bounds Pose::ToWorld(const Bounds& bounds) const {
  Bounds moved;
  for (const double x : {bounds.low.x, bounds.high.x}) {
    for (const double y : {bounds.low.y, bounds.high.y}) {
      for (const double z : {bounds.low.z, bounds.high.z}) moved.Grow(PointToWorld({x, y, z}));
    }
  }
  return moved;
}

}  // namespace carom::geometry
