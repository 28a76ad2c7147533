// The questions that the simulation asks of a shape, in the shape's own frame.
//
// A shape is made of numbered pieces: a triangle, the outside of a primitive, one wall of its inside.
// Each piece has a gap to the sphere that varies smoothly with the sphere's centre.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "server/core/geometry/shapes.h"
#include "server/core/geometry/vector.h"

namespace carom::geometry {

// The curvature of the surface that the centre keeps to while it holds its gap to a piece, in 1/m.
// Positive is convex.
struct Curvature {
  Vec3 axis{0};  // A tangent of unit length, or zero if every direction is alike.
  double along = 0;
  double across = 0;

  [[nodiscard]] bool IsFlat() const { return along == 0 && across == 0; }
  [[nodiscard]] bool IsConvex() const { return across > 0; }
  [[nodiscard]] double Largest() const { return std::max(std::abs(along), std::abs(across)); }
};

// The gap, normal and curvature between a sphere and one piece.
struct Touch {
  double gap = 0;  // Negative if they overlap.
  Vec3 normal{0};  // Unit length, from the nearest point of the piece to the centre.
  Curvature curvature;
  std::uint32_t piece = 0;
  // The piece is a patch of a smooth mesh, and the surface goes on over its edges.
  bool is_smooth = false;
  bool is_seam = false;     // The nearest point of such a patch is on one of those edges.
  bool is_behind = false;   // The centre is behind such a patch.
  bool is_passing = false;  // The sphere is on its way through a one-sided shape, which does not stop it.

  // Whether a surface beside the piece may hide it.
  [[nodiscard]] bool IsEdge() const { return is_seam || curvature.IsConvex(); }

  // For assertions. The normal of a tiny sphere at a long edge, far from the origin, has only a few digits.
  [[nodiscard]] bool HasUnitNormal() const { return std::abs(SquaredLength(normal) - 1) < 0.01; }

  // How much the normal changes when the centre moves by `move`.
  [[nodiscard]] Vec3 Turn(const Vec3& move) const {
    const Vec3 lengthwise = glm::dot(move, curvature.axis) * curvature.axis;
    return curvature.along * lengthwise + curvature.across * (Across(move, normal) - lengthwise);
  }

  // The acceleration at which the surface falls away under a centre that passes at `velocity`.
  [[nodiscard]] double FallingAway(const Vec3& velocity) const { return glm::dot(velocity, Turn(velocity)); }
};

struct Sphere {
  Vec3 centre{0};
  double radius = 0;
  double tolerance = 0;  // Lengths that differ by less are the same. Far below the radius.
};

struct MovingSphere {
  Arc arc;
  double radius = 0;
  double tolerance = 0;
  // A path that grazes a piece less deeply than half of this does not hit it, and none goes deeper
  // than this without a hit. That is why seams are not felt. At least the tolerance.
  double skin = 0;

  [[nodiscard]] Sphere At(double time) const { return {arc.PositionAt(time), radius, tolerance}; }
};

// A piece that a sphere slides on. The slide keeps to the surface by itself, so a sweep leaves out the
// patches around a smooth one, and may leave out what does not rise above a flat one.
struct RiddenPatch {
  std::uint32_t owner = 0;
  std::uint32_t piece = 0;
  bool is_behind = false;
  bool is_flat = false;  // If so, `is_behind` means nothing.
};

// Collects the earliest hit of a sweep over any number of shapes.
class FirstHit {
 public:
  // Hits less than `window` seconds apart are simultaneous.
  FirstHit(double duration, double window) : limit_(duration), window_(window) {}

  // Names the shape that is swept next.
  void SetOwner(std::uint32_t owner) { current_owner_ = owner; }
  void SetRidden(std::span<const RiddenPatch> ridden) { ridden_ = ridden; }
  // Offers that `accepts(time, piece)` turns down do not count. Null accepts all.
  using Filter = std::function<bool(double, std::uint32_t)>;
  void SetFilter(const Filter* accepts) { accepts_ = accepts; }
  // For a sweep of the same shape over another interval.
  [[nodiscard]] FirstHit Nested(double duration) const {
    FirstHit nested(duration, 0);
    nested.current_owner_ = current_owner_;
    nested.ridden_ = ridden_;
    return nested;
  }
  // Whether test(patch) holds for a RiddenPatch of the shape that is being swept.
  template <class Test>
  [[nodiscard]] bool Rides(const Test& test) const {
    return std::ranges::any_of(
        ridden_, [&](const RiddenPatch& patch) { return patch.owner == current_owner_ && test(patch); });
  }

  void Offer(double time, std::uint32_t piece) {
    if (time > limit_ || (found() && piece == piece_ && current_owner_ == owner_ && time >= time_)) return;
    if (accepts_ != nullptr && !(*accepts_)(time, piece)) return;
    simultaneous_ = time_ <= time + window_ && (piece != piece_ || current_owner_ != owner_);
    if (time >= time_) return;
    time_ = time;
    owner_ = current_owner_;
    piece_ = piece;
    limit_ = std::min(limit_, time + window_);
  }
  void NoteOverlap() { overlapping_ = true; }
  void CountWork(std::uint32_t operations) { work_ += operations; }

  // The time after which hits no longer matter. It falls as hits are found.
  [[nodiscard]] const double& limit() const { return limit_; }
  [[nodiscard]] bool found() const { return time_ < kInfinity; }
  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] std::uint32_t owner() const { return owner_; }
  [[nodiscard]] std::uint32_t piece() const { return piece_; }
  // Another piece is hit at the same instant.
  [[nodiscard]] bool simultaneous() const { return simultaneous_; }
  // The sphere starts sunk into some piece by a good part of the skin.
  [[nodiscard]] bool overlapping() const { return overlapping_; }
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  double limit_;
  double window_;
  double time_ = kInfinity;
  std::uint64_t work_ = 0;
  std::span<const RiddenPatch> ridden_;
  const Filter* accepts_ = nullptr;
  std::uint32_t current_owner_ = 0;
  std::uint32_t owner_ = 0;
  std::uint32_t piece_ = 0;
  bool simultaneous_ = false;
  bool overlapping_ = false;
};

// Every method is safe on any thread.
class Shape {
 public:
  virtual ~Shape() = default;

  // The shape's bounding box, or nothing for a plane.
  [[nodiscard]] virtual std::optional<Bounds> Extent() const = 0;

  // Whether the pieces are the triangles of a mesh.
  [[nodiscard]] virtual bool IsMesh() const { return false; }
  [[nodiscard]] virtual std::uint32_t PieceCount() const = 0;
  // The unit normal on the front of a plane or a triangle. Zero for a piece that has no front.
  [[nodiscard]] virtual Vec3 FrontOf(std::uint32_t /*piece*/) const { return Vec3{0}; }

  [[nodiscard]] virtual Touch Measure(std::uint32_t piece, const Sphere& sphere) const = 0;

  // Appends each piece whose gap is at most the tolerance. Returns how many pieces it looked at.
  virtual std::size_t Gather(const Sphere& sphere, std::vector<Touch>& touches) const = 0;

  // Offers the first time at which the sphere touches a piece and is closing on it. A sphere that starts
  // in contact, or overlapping, may slide along or leave, but hits as soon as it would go deeper.
  virtual void Sweep(const MovingSphere& sphere, FirstHit& hit) const = 0;

  // For a sphere that slides on a flat piece: when its foot has left the flat part, by the tolerance.
  // May return anything from `limit` up if that is no sooner.
  [[nodiscard]] virtual double TimeOnFace(std::uint32_t piece, const MovingSphere& sphere,
                                          double limit) const = 0;

  // Apart from the shape, whose own numbers should share a cache line with its table of methods.
  std::unique_ptr<const ShapeSpec> spec;
};

template <class Made, class... Arguments>
[[nodiscard]] ShapePtr MakeWithSpec(ShapeSpec spec, Arguments&&... arguments) {
  const auto shape = std::make_shared<Made>(std::forward<Arguments>(arguments)...);
  shape->spec = std::make_unique<const ShapeSpec>(std::move(spec));
  return shape;
}

}  // namespace carom::geometry
