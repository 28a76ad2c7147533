// A mesh that stands for a curved surface. Its flat triangles serve to find the patches that are near.
#include <algorithm>
#include <bit>
#include <memory>
#include <utility>
#include <vector>

#include "server/core/geometry/convex_sweep.h"
#include "server/core/geometry/elementary.h"
#include "server/core/geometry/shape.h"
#include "server/core/geometry/shapes.h"
#include "server/core/geometry/smoothing.h"
#include "server/core/geometry/triangle_tree.h"

namespace carom::geometry {
namespace {

// The patches that a slide leaves out could rise into its path by this share of the sphere's radius.
constexpr double kMostRiseShare = 0.25;

LargeVector<Triangle> FlatTriangles(std::span<const Corners> corners) {
  LargeVector<Triangle> triangles;
  triangles.reserve(corners.size());
  for (const auto& [a, b, c] : corners) triangles.emplace_back(a, b, c);
  return triangles;
}

class SmoothMesh final : public Shape {
 public:
  SmoothMesh(std::vector<Corners> corners, double crease_degrees)
      : faces_(Smooth(corners, crease_degrees)),
        tree_(FlatTriangles(corners)),
        most_tilt_(3 * SineCosineOfDegrees(crease_degrees / 2).sine) {
    for (const SmoothFace& face : faces_) bulge_ = std::max(bulge_, face.patch.bulge());
  }

  [[nodiscard]] std::optional<Bounds> Extent() const override { return tree_.bounds().Padded(bulge_); }
  [[nodiscard]] bool IsMesh() const override { return true; }
  [[nodiscard]] std::uint32_t PieceCount() const override {
    return static_cast<std::uint32_t>(faces_.size());
  }
  [[nodiscard]] Vec3 FrontOf(std::uint32_t piece) const override { return FlatOf(piece).normal(); }

  [[nodiscard]] Touch Measure(std::uint32_t piece, const Sphere& sphere) const override {
    const SmoothFace& face = faces_[piece];
    Touch touch =
        face.kind == SmoothFace::Kind::kCurved ? face.patch.Measure(sphere) : FlatOf(piece).Measure(sphere);
    touch.piece = piece;
    return touch;
  }

  std::size_t Gather(const Sphere& sphere, std::vector<Touch>& touches) const override {
    return tree_.Near(sphere.centre, sphere.radius + sphere.tolerance + bulge_, [&](std::uint32_t piece) {
      const SmoothFace& face = faces_[piece];
      if (face.kind == SmoothFace::Kind::kUnused ||
          !FlatOf(piece).MayBeWithin(sphere.centre,
                                     sphere.radius + face.patch.bulge() + 2 * sphere.tolerance))
        return;
      if (const Touch touch = Measure(piece, sphere); touch.gap <= sphere.tolerance) touches.push_back(touch);
    });
  }

  void Sweep(const MovingSphere& sphere, FirstHit& hit) const override {
    const double travel = sphere.arc.Travel(hit.limit());
    const auto sweep_pack = [&](const TrianglePack& pack, const PackProbe& probe, double from) {
      TrianglePack::Survivors survivors;
      pack.Cull(probe, survivors);
      hit.CountWork(1);
      for (unsigned lanes = survivors.lanes; lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        const std::uint32_t piece = pack.pieces[lane];
        double time = from + survivors.times[lane];
        if (time > hit.limit() || faces_[piece].kind == SmoothFace::Kind::kUnused) continue;
        if (faces_[piece].kind == SmoothFace::Kind::kFlat) {
          if (FlatOf(piece).SweepFace(sphere, time, piece, hit))
            FlatOf(piece).SweepRim(sphere, time, piece, hit);
        } else if (!hit.Rides(
                       [&](const RiddenPatch& ridden) { return Continues(ridden, piece, sphere, travel); })) {
          faces_[piece].patch.Sweep(sphere, time, piece, hit);
        }
      }
    };
    tree_.Along(sphere.arc, sphere.radius + bulge_, hit.limit(), sweep_pack);
  }

  [[nodiscard]] double TimeOnFace(std::uint32_t piece, const MovingSphere& sphere,
                                  double /*limit*/) const override {
    return faces_[piece].kind == SmoothFace::Kind::kCurved ? kInfinity : FlatOf(piece).TimeOnFace(sphere);
  }

 private:
  [[nodiscard]] const Triangle& FlatOf(std::uint32_t piece) const { return tree_.triangles()[piece]; }

  // Whether the piece is more of the ground that the sphere slides on, rather than a bump or a ceiling.
  [[nodiscard]] bool Continues(const RiddenPatch& ridden, std::uint32_t piece, const MovingSphere& sphere,
                               double travel) const {
    if (ridden.is_flat) return false;
    if (piece == ridden.piece) return true;
    if (faces_[piece].region != faces_[ridden.piece].region) return false;
    const Vec3 up = ridden.is_behind ? -FrontOf(ridden.piece) : FrontOf(ridden.piece);
    const Vec3 normal = glm::dot(FrontOf(piece), up) < 0 ? -FrontOf(piece) : FrontOf(piece);
    const double tilt = glm::distance(normal, up);
    return tilt <= most_tilt_ && tilt * travel <= kMostRiseShare * sphere.radius &&
           glm::dot(sphere.arc.position - FlatOf(piece).corners()[0], normal) >
               -2 * faces_[piece].patch.bulge();
  }

  std::vector<SmoothFace> faces_;
  TriangleTree tree_;
  double most_tilt_;  // Between the flat triangles at one vertex, as a chord.
  double bulge_ = 0;  // The largest of any patch.
};

}  // namespace

ShapePtr MakeSmoothMesh(std::span<const double> vertices, std::span<const std::uint32_t> triangles,
                        double crease_degrees, const Vec3& scale, std::string name) {
  std::vector<Corners> corners(triangles.size() / 3);
  for (std::size_t index = 0; index < 3 * corners.size(); ++index) {
    const std::size_t first = std::size_t{3} * triangles[index];
    corners[index / 3][index % 3] = scale * Vec3{vertices[first], vertices[first + 1], vertices[first + 2]};
  }
  return MakeWithSpec<SmoothMesh>(
      {ShapeSpec::Kind::kMesh, scale, Fill::kSolid, std::move(name), crease_degrees}, std::move(corners),
      crease_degrees);
}

}  // namespace carom::geometry
