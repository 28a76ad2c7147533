// An unbounded, two-sided plane through the origin.

#include "server/core/geometry/convex_sweep.h"
#include "server/core/geometry/shape.h"

namespace carom::geometry {
namespace {

class Plane final : public Shape {
 public:
  explicit Plane(const Vec3& normal) : normal_(glm::normalize(normal / LargestMagnitude(normal))) {}

  [[nodiscard]] std::optional<Bounds> Extent() const override { return std::nullopt; }
  [[nodiscard]] std::uint32_t PieceCount() const override { return 1; }
  [[nodiscard]] Vec3 FrontOf(std::uint32_t /*piece*/) const override { return normal_; }

  [[nodiscard]] Touch Measure(std::uint32_t /*piece*/, const Sphere& sphere) const override {
    const double height = glm::dot(sphere.centre, normal_);
    return {.gap = std::abs(height) - sphere.radius, .normal = height < 0 ? -normal_ : normal_};
  }

  std::size_t Gather(const Sphere& sphere, std::vector<Touch>& touches) const override {
    if (const Touch touch = Measure(0, sphere); touch.gap <= sphere.tolerance) touches.push_back(touch);
    return 1;
  }

  void Sweep(const MovingSphere& sphere, FirstHit& hit) const override {
    SweepConvex(sphere, 0, 0, hit, [this](const Sphere& at) { return Measure(0, at); });
  }

  [[nodiscard]] double TimeOnFace(std::uint32_t /*piece*/, const MovingSphere& /*sphere*/,
                                  double /*limit*/) const override {
    return kInfinity;
  }

 private:
  Vec3 normal_;
};

}  // namespace

ShapePtr MakePlane(const Vec3& normal) {
  return MakeWithSpec<Plane>({ShapeSpec::Kind::kPlane, normal}, normal);
}

}  // namespace carom::geometry
