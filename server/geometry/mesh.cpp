// A mesh: triangles under a tree of boxes.

#include <boost/container/static_vector.hpp>

#include "server/geometry/bvh.h"
#include "server/geometry/shape.h"
#include "server/geometry/triangle.h"

namespace carom::geometry {
namespace {

constexpr std::size_t kMostWaitingRims = 8;

class Mesh final : public Shape {
 public:
  explicit Mesh(std::vector<Triangle> triangles)
      : triangles_(std::move(triangles)),
        tree_(static_cast<std::uint32_t>(triangles_.size()),
              [this](std::uint32_t index) { return triangles_[index].Extent(); },
              {triangles_.data(), sizeof(Triangle)}) {}

  [[nodiscard]] std::optional<Bounds> Extent() const override { return tree_.bounds(); }
  [[nodiscard]] bool IsMesh() const override { return true; }
  [[nodiscard]] std::uint32_t PieceCount() const override {
    return static_cast<std::uint32_t>(triangles_.size());
  }

  [[nodiscard]] Touch Measure(std::uint32_t piece, const Sphere& sphere) const override {
    Touch touch = triangles_[piece].Measure(sphere);
    touch.piece = piece;
    return touch;
  }

  std::size_t Gather(const Sphere& sphere, std::vector<Touch>& touches) const override {
    std::size_t measured = 0;
    tree_.Near(sphere.centre, sphere.radius + sphere.tolerance, [&](std::uint32_t piece) {
      ++measured;
      if (const Touch touch = Measure(piece, sphere); touch.gap <= sphere.tolerance) touches.push_back(touch);
    });
    return measured;
  }

  void Sweep(const MovingSphere& sphere, FirstHit& hit) const override {
    // Edges and corners take long to sweep, and most are ruled out by a hit on the face of a neighbour.
    struct Rim {
      std::uint32_t piece;
      Triangle::Approach approach;
    };
    boost::container::static_vector<Rim, kMostWaitingRims> rims;
    const auto sweep_rims = [&] {
      for (const auto& [piece, approach] : rims) triangles_[piece].SweepRim(sphere, approach, piece, hit);
      rims.clear();
    };
    tree_.Sweep(sphere.arc, sphere.radius, hit.limit(), [&](std::uint32_t piece, double time) {
      Triangle::Approach approach{time, false};
      if (!triangles_[piece].SweepFace(sphere, approach, piece, hit)) return;
      rims.push_back({piece, approach});
      if (rims.size() == kMostWaitingRims) sweep_rims();
    });
    sweep_rims();
  }

  [[nodiscard]] double TimeOnFace(std::uint32_t piece, const MovingSphere& sphere,
                                  double /*limit*/) const override {
    return triangles_[piece].TimeOnFace(sphere);
  }

 private:
  std::vector<Triangle> triangles_;
  Bvh tree_;
};

}  // namespace

ShapePtr MakeMesh(std::span<const double> vertices, std::span<const std::uint32_t> triangles,
                  const Vec3& scale) {
  const auto corner = [&](std::size_t index) {
    const std::size_t first = std::size_t{3} * triangles[index];
    return scale * Vec3{vertices[first], vertices[first + 1], vertices[first + 2]};
  };
  std::vector<Triangle> scaled;
  scaled.reserve(triangles.size() / 3);
  for (std::size_t i = 0; i + 2 < triangles.size(); i += 3)
    scaled.emplace_back(corner(i), corner(i + 1), corner(i + 2));
  return std::make_shared<const Mesh>(std::move(scaled));
}

}  // namespace carom::geometry
