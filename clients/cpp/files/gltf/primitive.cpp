#include "clients/cpp/files/gltf/primitive.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"

namespace carom::files {
namespace {

// A primitive's modes. Those below them are points and lines.
constexpr std::size_t kTriangles = 4;
constexpr std::size_t kStrip = 5;
constexpr std::size_t kFan = 6;

// Where a triangle's corners are in its primitive's list of indices.
std::array<std::size_t, 3> CornersOf(std::size_t triangle, std::size_t mode) {
  if (mode == kStrip) return {triangle, triangle + 1 + triangle % 2, triangle + 2 - triangle % 2};
  if (mode == kFan) return {0, triangle + 1, triangle + 2};
  return {3 * triangle, 3 * triangle + 1, 3 * triangle + 2};
}

// All zeros would be a surface of no size, so the data must be in an extension that the file does not
// require.
GltfAccessor ReadStored(const GltfModel& model, const GltfObject& entry, GltfShape shape) {
  if (!HasData(entry)) throw BadValue(entry.path() + " has no data: export the model without compression");
  return ReadAccessor(model, entry, shape);
}

}  // namespace

GltfPrimitive::GltfPrimitive(const GltfModel& model, GltfObject json)
    : model_(&model), json_(std::move(json)) {
  const std::size_t mode = json_.Unsigned("mode", kTriangles);
  if (mode > kFan) throw BadValue(fmt::format("unknown primitive mode {}", mode));
  if (mode < kTriangles || !Has("POSITION")) return;
  // A file that does not require Draco may hold the same triangles uncompressed, and so without loss.
  if (const auto extension = json_.Extension(kDracoExtension)) {
    if (model.requires_draco() ||
        !HasData(AccessorEntry(model, json_.Object("attributes"), "POSITION", kVec3)))
      draco_.emplace(model, *extension);
  }
  positions_ = Attribute("POSITION", kVec3);
  if (draco_) {
    ReadTriangles(kTriangles, draco_->Indices());
  } else if (json_.Has("indices")) {
    ReadTriangles(mode, ReadStored(model, AccessorEntry(model, json_, "indices", kScalar), kScalar));
  } else {
    ReadTriangles(mode, std::nullopt);
  }
}

bool GltfPrimitive::Has(std::string_view attribute) const {
  return json_.Object("attributes").Has(attribute);
}

GltfAccessor GltfPrimitive::Attribute(std::string_view attribute, GltfShape shape) const {
  const GltfObject entry = AccessorEntry(*model_, json_.Object("attributes"), attribute, shape);
  return WithAtLeast(positions_.count, entry,
                     draco_ && draco_->Has(attribute) ? draco_->Attribute(attribute, entry, shape)
                                                      : ReadStored(*model_, entry, shape));
}

std::optional<GltfAccessor> GltfPrimitive::Displacements(std::size_t target) const {
  if (target >= json_.Length("targets") || !json_.Entry("targets", target).Has("POSITION"))
    return std::nullopt;
  const GltfObject entry = AccessorEntry(*model_, json_.Entry("targets", target), "POSITION", kVec3);
  return WithAtLeast(positions_.count, entry, ReadAccessor(*model_, entry, kVec3));
}

void GltfPrimitive::ReadTriangles(std::size_t mode, const std::optional<GltfAccessor>& indices) {
  const std::size_t count = indices ? indices->count : positions_.count;
  if (mode == kTriangles && count % 3 != 0)
    throw BadValue(fmt::format("a primitive has {} corners, which do not make whole triangles", count));
  const std::size_t triangles = mode == kTriangles ? count / 3 : std::max<std::size_t>(count, 2) - 2;
  CheckMeshSize(0, triangles);

  std::unordered_map<std::size_t, std::uint32_t> taken;
  const auto vertex_at = [&](std::size_t corner) -> std::uint32_t {
    if (!indices) {
      if (corner == elements_.size()) elements_.push_back(corner);
      return corner;
    }
    const double index = indices->at(corner, 0);
    if (!(index >= 0 && index < static_cast<double>(positions_.count) && index == std::floor(index))) {
      throw BadValue(
          fmt::format("a triangle uses vertex {}, but its primitive has {}", index, positions_.count));
    }
    const auto [vertex, is_new] = taken.try_emplace(static_cast<std::size_t>(index), elements_.size());
    if (is_new) elements_.push_back(vertex->first);
    return vertex->second;
  };
  for (std::size_t triangle = 0; triangle < triangles; ++triangle) {
    for (const std::size_t corner : CornersOf(triangle, mode)) triangles_.push_back(vertex_at(corner));
  }
}

}  // namespace carom::files
