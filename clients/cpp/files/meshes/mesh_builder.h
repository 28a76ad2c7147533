// Gathers a mesh from a reader, and holds it to the limits. Failures throw BadValue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <glm/vec3.hpp>
#include <span>
#include <vector>

#include "clients/cpp/files/mesh_file.h"

namespace carom::files {

[[nodiscard]] inline glm::dvec3 VertexAt(const TriangleMesh& mesh, std::size_t index) {
  return {mesh.vertices[3 * index], mesh.vertices[3 * index + 1], mesh.vertices[3 * index + 2]};
}

class MeshBuilder {
 public:
  // Makes room for so many, or for the limits if those are lower.
  void Reserve(std::size_t vertices, std::size_t triangles);

  // Returns the vertex's index.
  std::uint32_t AddVertex(const glm::dvec3& vertex);

  // The corners may be added later, but the caller makes sure that each exists before Finish.
  void AddPolygon(std::span<const std::uint32_t> corners);

  // Cuts up the polygons and drops unused vertices.
  [[nodiscard]] TriangleMesh Finish() &&;

  [[nodiscard]] std::size_t vertex_count() const { return mesh_.vertex_count(); }
  [[nodiscard]] std::size_t triangle_count() const { return mesh_.triangle_count(); }

 private:
  // Until Finish, a polygon's corners lie at the start of the range of indices that its triangles will fill.
  struct Polygon {
    std::uint32_t offset;
    std::uint32_t corner_count;
  };

  void CutPolygons();
  void DropUnusedVertices();

  TriangleMesh mesh_;
  std::vector<Polygon> polygons_;
};

}  // namespace carom::files
