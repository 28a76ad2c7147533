// A mesh of flat triangles.

#include <bit>
#include <utility>

#include "server/core/base/large_vector.h"
#include "server/core/base/prefetch.h"
#include "server/core/geometry/shape.h"
#include "server/core/geometry/shapes.h"
#include "server/core/geometry/triangle_pack.h"
#include "server/core/geometry/triangle_tree.h"

namespace carom::geometry {
namespace {

// With no more packs than this, culling each is quicker than walking the tree.
constexpr std::size_t kFewPacks = 2;

// One sweep. Edges and corners take long, and most are ruled out by a hit on the face of a neighbour, so a
// triangle waits unless its face seems to be hit.
class MeshSweep {
 public:
  MeshSweep(const Triangle* triangles, const MovingSphere& sphere, FirstHit& hit)
      : triangles_(triangles), sphere_(sphere), hit_(hit) {}

  // The probe starts at `from`. The packs' lanes are taken as one set, so that each loop mostly runs once,
  // and the processor can foresee its end.
  template <std::size_t kCount>
  void Add(std::span<const TrianglePack, kCount> packs, const PackProbe& probe, double from) {
    constexpr unsigned kLanes = TrianglePack::kLanes;
    std::array<TrianglePack::Survivors, kCount> survivors;
    unsigned kept = 0;
    unsigned landing = 0;
    for (std::size_t index = 0; index < kCount; ++index) {
      packs[index].Cull(probe, survivors[index]);
      kept |= survivors[index].lanes << index * kLanes;
      landing |= survivors[index].landing << index * kLanes;
    }
    hit_.CountWork(kCount);
    const auto first_of = [&](unsigned lanes) -> Waiting {
      const unsigned lane = std::countr_zero(lanes);
      return {from + survivors[lane / kLanes].times[lane % kLanes],
              packs[lane / kLanes].pieces[lane % kLanes]};
    };
    for (unsigned lanes = landing; lanes != 0; lanes &= lanes - 1) {
      auto [time, piece] = first_of(lanes);
      if (time <= hit_.limit() && triangles_[piece].SweepFace(sphere_, time, piece, hit_))
        waiting_[count_++] = {time, piece};
    }
    for (unsigned lanes = kept & ~landing; lanes != 0; lanes &= lanes - 1) {
      const Waiting next = first_of(lanes);
      if (next.time > hit_.limit()) continue;
      FetchAll(triangles_[next.piece]);
      waiting_[count_++] = next;
    }
    if (count_ > kLanes) Finish();
  }

  void Finish() {
    for (auto [time, piece] : std::span(waiting_).first(std::exchange(count_, 0))) {
      if (time <= hit_.limit() && !IsUnderfoot(piece) &&
          triangles_[piece].SweepFace(sphere_, time, piece, hit_))
        triangles_[piece].SweepRim(sphere_, time, piece, hit_);
    }
  }

 private:
  struct Waiting {
    double time;
    std::uint32_t piece;
  };

  // A sphere that slides up to the edge of its face only grazes what lies beyond, which takes a sweep many
  // steps to find out.
  [[nodiscard]] bool IsUnderfoot(std::uint32_t piece) const {
    return hit_.Rides([&](const RiddenPatch& floor) {
      return floor.is_flat && piece != floor.piece &&
             triangles_[piece].IsBelow(triangles_[floor.piece], sphere_.arc.position, sphere_.tolerance / 4);
    });
  }

  const Triangle* triangles_;
  const MovingSphere& sphere_;
  FirstHit& hit_;
  std::size_t count_ = 0;
  std::array<Waiting, (kFewPacks + 1) * TrianglePack::kLanes> waiting_;
};

class Mesh final : public Shape {
 public:
  explicit Mesh(LargeVector<Triangle> triangles) : tree_(std::move(triangles)) {}

  [[nodiscard]] std::optional<Bounds> Extent() const override { return tree_.bounds(); }
  [[nodiscard]] bool IsMesh() const override { return true; }
  [[nodiscard]] std::uint32_t PieceCount() const override {
    return static_cast<std::uint32_t>(tree_.triangles().size());
  }
  [[nodiscard]] Vec3 FrontOf(std::uint32_t piece) const override { return tree_.triangles()[piece].normal(); }

  [[nodiscard]] Touch Measure(std::uint32_t piece, const Sphere& sphere) const override {
    Touch touch = tree_.triangles()[piece].Measure(sphere);
    touch.piece = piece;
    return touch;
  }

  std::size_t Gather(const Sphere& sphere, std::vector<Touch>& touches) const override {
    return tree_.Near(sphere.centre, sphere.radius + sphere.tolerance, [&](std::uint32_t piece) {
      if (const Touch touch = Measure(piece, sphere); touch.gap <= sphere.tolerance) touches.push_back(touch);
    });
  }

  void Sweep(const MovingSphere& sphere, FirstHit& hit) const override {
    MeshSweep sweep(tree_.triangles().data(), sphere, hit);
    const std::span packs = tree_.packs();
    if (packs.size() <= kFewPacks) {
      const PackProbe probe(sphere.arc, sphere.radius, hit.limit(), tree_.reach());
      static_assert(kFewPacks == 2, "each count up to it needs its line here");
      if (packs.size() == kFewPacks) sweep.Add(packs.first<kFewPacks>(), probe, 0);
      if (packs.size() == 1) sweep.Add(packs.first<1>(), probe, 0);
    } else {
      tree_.Along(sphere.arc, sphere.radius, hit.limit(),
                  [&](const TrianglePack& pack, const PackProbe& probe, double from) {
                    sweep.Add(std::span<const TrianglePack, 1>(&pack, 1), probe, from);
                  });
    }
    sweep.Finish();
  }

  [[nodiscard]] double TimeOnFace(std::uint32_t piece, const MovingSphere& sphere,
                                  double /*limit*/) const override {
    return tree_.triangles()[piece].TimeOnFace(sphere);
  }

 private:
  TriangleTree tree_;
};

}  // namespace

ShapePtr MakeMesh(std::span<const double> vertices, std::span<const std::uint32_t> triangles,
                  const Vec3& scale, std::string name) {
  const auto corner = [&](std::size_t index) {
    const std::size_t first = std::size_t{3} * triangles[index];
    return scale * Vec3{vertices[first], vertices[first + 1], vertices[first + 2]};
  };
  LargeVector<Triangle> scaled;
  scaled.reserve(triangles.size() / 3);
  for (std::size_t i = 0; i + 2 < triangles.size(); i += 3)
    scaled.emplace_back(corner(i), corner(i + 1), corner(i + 2));
  return MakeWithSpec<Mesh>({ShapeSpec::Kind::kMesh, scale, Fill::kSolid, std::move(name)},
                            std::move(scaled));
}

}  // namespace carom::geometry
