#include "clients/cpp/files/meshes/mesh_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/limits.h"
#include "clients/cpp/files/meshes/triangulate.h"
#include "proto/limits.h"

namespace carom::files {

void MeshBuilder::Reserve(std::size_t vertices, std::size_t triangles) {
  mesh_.vertices.reserve(3 * std::min(vertices, kMaxMeshVertices));
  mesh_.triangles.reserve(3 * std::min(triangles, kMaxMeshTriangles));
}

std::uint32_t MeshBuilder::AddVertex(const glm::dvec3& vertex) {
  CheckMeshSize(vertex_count() + 1, 0);
  for (const double coordinate : {vertex.x, vertex.y, vertex.z}) {
    if (!(std::abs(coordinate) <= kMaxMeshCoordinate)) {
      throw BadValue(fmt::format("a vertex has the coordinate {}; it must be finite and within ±{}",
                                 coordinate, kMaxMeshCoordinate));
    }
    mesh_.vertices.push_back(coordinate);
  }
  return vertex_count() - 1;
}

void MeshBuilder::AddPolygon(std::span<const std::uint32_t> corners) {
  if (corners.size() < 3) {
    throw BadValue(fmt::format("a face needs at least 3 corners, and this one has {}", corners.size()));
  }
  if (corners.size() > kMaxPolygonCorners) {
    throw BadValue(fmt::format("a face has more corners than the limit of {}", kMaxPolygonCorners));
  }
  CheckMeshSize(0, triangle_count() + corners.size() - 2);
  const auto offset = static_cast<std::uint32_t>(mesh_.triangles.size());
  mesh_.triangles.resize(offset + 3 * (corners.size() - 2));
  std::ranges::copy(corners, mesh_.triangles.begin() + offset);
  if (corners.size() > 3) polygons_.push_back({offset, static_cast<std::uint32_t>(corners.size())});
}

TriangleMesh MeshBuilder::Finish() && {
  if (mesh_.triangles.empty()) throw BadValue("has no triangles: points and lines make no surface");
  CutPolygons();
  DropUnusedVertices();
  return std::move(mesh_);
}

void MeshBuilder::CutPolygons() {
  std::vector<std::uint32_t> corners;
  std::vector<glm::dvec3> points;
  for (const Polygon& polygon : polygons_) {
    auto room = mesh_.triangles.begin() + polygon.offset;
    corners.assign(room, room + polygon.corner_count);
    points.clear();
    for (const std::uint32_t corner : corners) points.push_back(VertexAt(mesh_, corner));
    for (const std::uint32_t point : Triangulate(points)) *room++ = corners[point];
  }
}

void MeshBuilder::DropUnusedVertices() {
  constexpr std::uint32_t kUnused = UINT32_MAX;
  std::vector<std::uint32_t> new_index(vertex_count(), kUnused);
  for (const std::uint32_t corner : mesh_.triangles) new_index[corner] = 0;
  std::size_t kept = 0;
  for (std::size_t old = 0; old < new_index.size(); ++old) {
    if (new_index[old] == kUnused) continue;
    for (int axis = 0; axis < 3; ++axis) mesh_.vertices[3 * kept + axis] = mesh_.vertices[3 * old + axis];
    new_index[old] = kept++;
  }
  mesh_.vertices.resize(3 * kept);
  for (std::uint32_t& corner : mesh_.triangles) corner = new_index[corner];
}

}  // namespace carom::files
