// The name under which clients and the server know a mesh.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace carom {

// Returns MeshInfo.hash, as meshes.proto defines it.
[[nodiscard]] std::string MeshHash(std::span<const double> vertices,
                                   std::span<const std::uint32_t> triangles);

}  // namespace carom
