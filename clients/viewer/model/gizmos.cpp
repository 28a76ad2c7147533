#include "clients/viewer/model/gizmos.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "clients/viewer/model/wire.h"

namespace carom::viewer {
namespace {

constexpr std::uint32_t kEmitterColor = 0xff9f43;
constexpr std::uint32_t kAttractorColor = 0xb892ff;
constexpr std::uint32_t kWindColor = 0x9ad1d4;
constexpr std::uint32_t kCellColor = 0x8fa3bf;
constexpr int kGizmoRingSegments = 32;
constexpr int kConeRibs = 8;
constexpr double kLineWidth = 0.012;  // Half a line's width, in lengths of an arrow.
constexpr float kGizmoOpacity = 0.85F;

class Pen {
 public:
  Pen(std::uint32_t color, double size, std::vector<Stroke>& strokes)
      : color_(Rgb(color)), size_(size), strokes_(strokes) {}

  void Line(const Vec3& from, const Vec3& to) { strokes_.push_back({End(from), End(to), color_}); }

  void Arrow(const Vec3& from, const Vec3& direction) {
    const Vec3 neck = from + 0.75 * size_ * direction;
    Line(from, neck);
    strokes_.push_back({End(neck, 0.09), End(from + size_ * direction, 0), color_});
  }

  void Ring(const Vec3& centre, const Vec3& axis, double radius) {
    for (int i = 0; i < kGizmoRingSegments; ++i)
      Line(centre + radius * Around(axis, i, kGizmoRingSegments),
           centre + radius * Around(axis, i + 1, kGizmoRingSegments));
  }

  void Globe(const Vec3& centre, double radius) {
    for (const Vec3& axis : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) Ring(centre, axis, radius);
  }

  void Knob(const Vec3& centre) { Globe(centre, 0.12 * size_); }

  void Cone(const Vec3& apex, const Vec3& axis, double radians) {
    const Vec3 centre = apex + size_ * std::cos(radians) * axis;
    const double radius = size_ * std::sin(radians);
    Ring(centre, axis, radius);
    for (int i = 0; i < kConeRibs; ++i) Line(apex, centre + radius * Around(axis, i, kConeRibs));
  }

  void Box(const Vec3& centre, const Vec3& half_extents) {
    const Bounds box{centre - half_extents, centre + half_extents};
    for (int corner = 0; corner < Bounds::kCorners; ++corner) {
      for (int axis = 0; axis < 3; ++axis) {
        const int bit = 1 << axis;
        if ((corner & bit) == 0 && half_extents[axis] > 0) Line(box.Corner(corner), box.Corner(corner | bit));
      }
    }
  }

 private:
  static Vec3 Around(const Vec3& axis, int step, int steps) {
    const Vec3 u = Across(axis);
    const double angle = 2 * std::numbers::pi * step / steps;
    return std::cos(angle) * u + std::sin(angle) * glm::cross(axis, u);
  }

  [[nodiscard]] Stroke::End End(const Vec3& position, double half_width = kLineWidth) const {
    return {position, static_cast<float>(half_width * size_), kGizmoOpacity};
  }

  Color color_;
  double size_;
  std::vector<Stroke>& strokes_;
};

// A direction on the wire may be so short or so long that its square is no number.
Vec3 Unit(const Vec3& v) {
  return glm::normalize(v / std::max({std::abs(v.x), std::abs(v.y), std::abs(v.z)}));
}

void DrawEmitter(const v1::Emitter& emitter, Pen pen) {
  const v1::Spawn& particle = emitter.particle();
  const Vec3 position = FromWire(particle.position());
  const Vec3 velocity = FromWire(particle.velocity());
  pen.Box(position, FromWire(particle.spread()));
  pen.Knob(position);
  if (velocity != Vec3{0}) pen.Arrow(position, Unit(velocity));
  if (particle.speed() == 0) return;
  const Vec3 axis = Unit(FromWire(emitter.direction(), {0, 1, 0}));
  pen.Arrow(position, axis);
  if (emitter.cone() > 0) pen.Cone(position, axis, glm::radians(emitter.cone()));
}

}  // namespace

void AppendGizmos(const v1::Setting& setting, double size, std::vector<Stroke>& strokes) {
  for (const v1::PlacedEmitter& placed : setting.emitters())
    DrawEmitter(placed.emitter(), Pen(kEmitterColor, size, strokes));

  Pen pull(kAttractorColor, size, strokes);
  for (const v1::Attractor& attractor : setting.attractors())
    pull.Globe(FromWire(attractor.position()), attractor.has_radius() ? attractor.radius() : 1);

  Pen air(kWindColor, size, strokes);
  for (const v1::WindRegion& region : setting.wind_regions()) {
    const Vec3 centre = FromWire(region.position());
    air.Box(centre, FromWire(region.half_extents(), Vec3{0.5}));
    if (const Vec3 wind = FromWire(region.wind()); wind != Vec3{0}) air.Arrow(centre, Unit(wind));
  }
}

void AppendCellOutline(const RenderScene& scene, double size, std::vector<Stroke>& strokes) {
  if (scene.cell.empty()) return;
  Pen(kCellColor, size, strokes).Box(scene.cell.centre(), (scene.cell.max - scene.cell.min) / 2.0);
}

std::vector<Label> SensorLabels(const RenderScene& scene, const client::SensorCounts& counts) {
  std::vector<Label> labels;
  for (const SceneObject& object : scene.objects) {
    const auto found = counts.find(object.id);
    if (!object.sensor || object.hidden || found == counts.end()) continue;
    const auto [entered, inside] = found->second;
    const std::string title = object.name.empty() ? "" : object.name + "\n";
    const Bounds& box = object.bounds;
    labels.push_back({box.empty() ? object.position : Vec3{box.centre().x, box.max.y, box.centre().z},
                      object.absorbs ? fmt::format("{}{} absorbed", title, entered)
                                     : fmt::format("{}{} inside, {} entered", title, inside, entered),
                      std::to_string(object.absorbs ? entered : inside)});
    if (labels.size() == kMaxLabels) break;
  }
  return labels;
}

}  // namespace carom::viewer
