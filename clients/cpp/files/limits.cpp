#include "clients/cpp/files/limits.h"

#include <fmt/format.h>

#include "clients/cpp/files/file_error.h"
#include "proto/limits.h"

namespace carom::files {

void CheckMeshSize(std::uint64_t vertices, std::uint64_t triangles) {
  if (triangles > kMaxMeshTriangles) {
    throw BadValue(fmt::format("has at least {} triangles; the limit is {}", triangles, kMaxMeshTriangles));
  }
  if (vertices > kMaxMeshVertices) {
    throw BadValue(fmt::format("has at least {} vertices; the limit is {}", vertices, kMaxMeshVertices));
  }
}

}  // namespace carom::files
