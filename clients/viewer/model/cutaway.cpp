#include "clients/viewer/model/cutaway.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace carom::viewer {
namespace {

constexpr double kSlabRatio = 4;  // A box is a wall when it is this many times wider and taller than thick.
// A flat wall takes a side at the first share of the particles, and gives it up below the second.
constexpr double kShareToTakeSide = 0.9;
constexpr double kShareToKeepSide = 0.6;
// A thin box is a wall only while a particle is across from its face, enlarged by this factor. Particles pass
// a shield and move on, but stay beside the wall of a room.
constexpr double kFaceReach = 2;
constexpr double kSurrounded = 0.55;  // A winding number; a flat sheet comes close to a half.
constexpr double kClosed = 0.99;      // A winding number that only a closed mesh reaches.
constexpr double kStillNear =
    0.25;  // An open mesh keeps its side while some particle has this winding number.
constexpr std::size_t kMaxTriangleTests = 1'000'000;  // For each mesh; one particle is always tested.

// The local axis that a plane or a thin, solid box is flat across.
std::optional<int> FlatAxis(const SceneObject& object) {
  if (object.kind == SceneObject::Kind::kPlane) return 1;
  if (object.kind != SceneObject::Kind::kBox || object.hollow) return std::nullopt;
  for (int axis = 0; axis < 3; ++axis) {
    const double breadth = std::min(object.scale[(axis + 1) % 3], object.scale[(axis + 2) % 3]);
    if (kSlabRatio * object.scale[axis] <= breadth) return axis;
  }
  return std::nullopt;
}

int SideOfFlat(const SceneObject& object, int axis, std::span<const Ball> sample, int side) {
  const auto is_across = [&](const Ball& ball) {
    const Vec3 point = object.PointToLocal(ball.position);
    return std::max(std::abs(point[(axis + 1) % 3]), std::abs(point[(axis + 2) % 3])) <= kFaceReach;
  };
  if (object.kind == SceneObject::Kind::kBox && std::ranges::none_of(sample, is_across)) return 0;
  if (sample.empty()) return side;
  const auto share_on = [&](int candidate) {
    const auto is_there = [&](const Ball& ball) {
      return candidate * object.PointToLocal(ball.position)[axis] > 0;
    };
    return static_cast<double>(std::count_if(sample.begin(), sample.end(), is_there)) / sample.size();
  };
  if (share_on(1) >= kShareToTakeSide) return 1;
  if (share_on(-1) >= kShareToTakeSide) return -1;
  return share_on(side) >= kShareToKeepSide ? side : 0;
}

// Particles far from a mesh say nothing about it, so only those within its bounds have a vote.
int SideOfMesh(const SceneObject& object, std::span<const Ball> sample) {
  const Surface& surface = *object.surface;
  std::size_t voters = 0;
  std::size_t behind = 0;
  std::size_t in_front = 0;
  for (const Ball& ball : sample) {
    const Vec3 point = object.PointToLocal(ball.position);
    if (!surface.bounds.Contains(point)) continue;
    const double winding = WindingNumber(surface, point);
    behind += winding > kSurrounded ? 1 : 0;
    in_front += winding < -kSurrounded ? 1 : 0;
    if (++voters * surface.triangles.size() / 3 >= kMaxTriangleTests) break;
  }
  if (2 * behind > voters) return -1;
  return 2 * in_front > voters ? 1 : 0;
}

// The most that a mesh winds around any particle on that side of it.
double MostWinding(const SceneObject& object, std::span<const Ball> sample, int side) {
  const Surface& surface = *object.surface;
  std::vector<Vec3> points(sample.size());
  std::ranges::transform(sample, points.begin(),
                         [&](const Ball& ball) { return object.PointToLocal(ball.position); });
  std::ranges::stable_partition(points, [&](const Vec3& point) { return surface.bounds.Contains(point); });
  double most = 0;
  std::size_t tests = 0;
  for (const Vec3& point : points) {
    most = std::max(most, -side * WindingNumber(surface, point));
    tests += surface.triangles.size() / 3;
    if (most > kClosed || tests >= kMaxTriangleTests) break;
  }
  return most;
}

}  // namespace

void Cutaway::Classify(const RenderScene& scene, std::span<const Ball> sample) {
  std::map<Key, int> sides;
  std::set<Key> containers;
  for (const SceneObject& object : scene.objects) {
    if (object.sensor) continue;
    const int side = sides_[KeyOf(object)];
    if (const std::optional<int> axis = FlatAxis(object)) {
      sides[KeyOf(object)] = SideOfFlat(object, *axis, sample, side);
    } else if (object.kind == SceneObject::Kind::kMesh) {
      const int taken = side != 0 ? side : SideOfMesh(object, sample);
      if (taken == 0) continue;
      const double winding = containers_.contains(KeyOf(object)) ? 1 : MostWinding(object, sample, taken);
      if (winding > kClosed) containers.insert(KeyOf(object));
      if (winding > kStillNear) sides[KeyOf(object)] = taken;
    }
  }
  sides_ = std::move(sides);
  containers_ = std::move(containers);
}

Faces Cutaway::GlassFaces(const SceneObject& object, const Vec3& eye) const {
  if (object.sensor) return Faces::kBoth;
  if (style == WallStyle::kSolid) return Faces::kNone;
  if (object.hollow) return Faces::kFront;
  const auto found = sides_.find(KeyOf(object));
  const int side = found == sides_.end() ? 0 : found->second;
  if (const std::optional<int> axis = FlatAxis(object)) {
    return side * object.PointToLocal(eye)[*axis] < 0 ? Faces::kBoth : Faces::kNone;
  }
  if (side > 0) return Faces::kBack;
  const bool forced = style == WallStyle::kCutAway && object.kind == SceneObject::Kind::kMesh;
  return side < 0 || forced ? Faces::kFront : Faces::kNone;
}

}  // namespace carom::viewer
