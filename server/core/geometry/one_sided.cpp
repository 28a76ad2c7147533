// A plane or a mesh that is solid only from its front.
//
// It needs no memory of where a sphere came from. Nothing gets deep into the front of a piece, so a sphere
// that is deep in it, or behind it, is on its way through.
#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "server/core/geometry/convex_sweep.h"
#include "server/core/geometry/shape.h"
#include "server/core/geometry/shapes.h"

namespace carom::geometry {
namespace {

// As shares of the radius: the depth that counts as deep, and how far a sphere that passes goes between two
// looks.
constexpr double kPassingDepth = 0.05;
constexpr double kPassingStride = 0.25;

class OneSided final : public Shape {
 public:
  OneSided(ShapePtr shape, bool is_mirrored) : shape_(std::move(shape)), sign_(is_mirrored ? -1 : 1) {}

  [[nodiscard]] std::optional<Bounds> Extent() const override { return shape_->Extent(); }
  [[nodiscard]] bool IsMesh() const override { return shape_->IsMesh(); }
  [[nodiscard]] std::uint32_t PieceCount() const override { return shape_->PieceCount(); }
  [[nodiscard]] Vec3 FrontOf(std::uint32_t piece) const override { return sign_ * shape_->FrontOf(piece); }

  [[nodiscard]] Touch Measure(std::uint32_t piece, const Sphere& sphere) const override {
    Touch touch = shape_->Measure(piece, sphere);
    touch.is_passing = IsPassing(touch, sphere.radius);
    return touch;
  }

  std::size_t Gather(const Sphere& sphere, std::vector<Touch>& touches) const override {
    const std::size_t first = touches.size();
    const std::size_t work = shape_->Gather(sphere, touches);
    for (Touch& touch : std::span(touches).subspan(first)) touch.is_passing = IsPassing(touch, sphere.radius);
    return work;
  }

  void Sweep(const MovingSphere& sphere, FirstHit& hit) const override {
    std::vector<Touch> passed;
    hit.CountWork(static_cast<std::uint32_t>(Gather(sphere.At(0), passed)));
    std::erase_if(passed, [&](const Touch& touch) {
      const bool emerges =
          touch.gap < -sphere.skin && !touch.is_smooth && glm::dot(sphere.arc.velocity, touch.normal) > 0;
      return !touch.is_passing && !emerges;
    });
    if (passed.empty()) return shape_->Sweep(sphere, hit);

    // The caller finds no contact at this hit, and sweeps on.
    const Touch& deepest = *std::ranges::min_element(passed, {}, &Touch::gap);
    hit.Offer(TimeToNextLook(sphere, deepest), deepest.piece);
    // Halfway through a sheet, the sphere meets the edges of its triangles, which are no obstacles.
    const FirstHit::Filter accepts = [&](double time, std::uint32_t piece) {
      const Touch touch = Measure(piece, sphere.At(time));
      return !touch.is_passing && (touch.is_smooth || !touch.IsEdge()) &&
             std::ranges::find(passed, piece, &Touch::piece) == passed.end();
    };
    hit.SetFilter(&accepts);
    shape_->Sweep(sphere, hit);
    hit.SetFilter(nullptr);
  }

  [[nodiscard]] double TimeOnFace(std::uint32_t piece, const MovingSphere& sphere,
                                  double limit) const override {
    return shape_->TimeOnFace(piece, sphere, limit);
  }

 private:
  [[nodiscard]] bool IsPassing(const Touch& touch, double radius) const {
    return touch.gap < -kPassingDepth * radius || glm::dot(touch.normal, FrontOf(touch.piece)) <= 0;
  }

  // A stride, or the way until the sphere is just clear of the front if that is at most two.
  [[nodiscard]] double TimeToNextLook(const MovingSphere& sphere, const Touch& touch) const {
    const Arc& arc = sphere.arc;
    const double stride = kPassingStride * sphere.radius;
    if (glm::dot(touch.normal, FrontOf(touch.piece)) > 0) {
      const double clear =
          TimeToClose(2 * sphere.tolerance - touch.gap, -glm::dot(arc.velocity, touch.normal),
                      -glm::dot(arc.acceleration, touch.normal));
      if (clear <= TimeToTravel(arc, 2 * stride)) return clear;
    }
    return TimeToTravel(arc, stride);
  }

  ShapePtr shape_;
  double sign_;
};

}  // namespace

ShapePtr MakeOneSided(ShapePtr shape, bool is_mirrored) {
  ShapeSpec spec = *shape->spec;
  spec.is_one_sided = true;
  spec.is_mirrored = is_mirrored;
  return MakeWithSpec<OneSided>(std::move(spec), std::move(shape), is_mirrored);
}

}  // namespace carom::geometry
