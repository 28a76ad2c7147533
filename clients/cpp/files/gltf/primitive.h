// The triangles of a glTF primitive, and the attributes of its vertices. Failures throw BadValue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "clients/cpp/files/gltf/accessor.h"
#include "clients/cpp/files/gltf/draco.h"

namespace carom::files {

class GltfPrimitive {
 public:
  // Points, lines and a primitive without positions have no triangles. The model must outlast it.
  GltfPrimitive(const GltfModel& model, GltfObject json);

  // The elements of the attributes that the triangles use. Primitives often share one long list of positions.
  [[nodiscard]] const std::vector<std::size_t>& elements() const { return elements_; }
  // Three indices into `elements` for each triangle.
  [[nodiscard]] const std::vector<std::uint32_t>& triangles() const { return triangles_; }
  [[nodiscard]] const GltfAccessor& positions() const { return positions_; }

  // Its entry of "primitives".
  [[nodiscard]] const GltfObject& json() const { return json_; }
  [[nodiscard]] bool Has(std::string_view attribute) const;
  // The accessor has an element for each position.
  [[nodiscard]] GltfAccessor Attribute(std::string_view attribute, GltfShape shape) const;
  // How far a morph target moves each position. None if it moves none.
  [[nodiscard]] std::optional<GltfAccessor> Displacements(std::size_t target) const;

 private:
  void ReadTriangles(std::size_t mode, const std::optional<GltfAccessor>& indices);

  const GltfModel* model_;
  GltfObject json_;
  std::optional<DracoPrimitive> draco_;
  GltfAccessor positions_;
  std::vector<std::size_t> elements_;
  std::vector<std::uint32_t> triangles_;
};

}  // namespace carom::files
