// One MeshReader for each mesh format. Each throws BadValue.
#pragma once

#include "clients/cpp/files/meshes/mesh_builder.h"
#include "clients/cpp/files/meshes/mesh_source.h"

namespace carom::files {

void ReadObj(MeshSource& source, MeshBuilder& mesh);
void ReadStl(MeshSource& source, MeshBuilder& mesh);
void ReadPly(MeshSource& source, MeshBuilder& mesh);
// Tells GLB from JSON by the content.
void ReadGltf(MeshSource& source, MeshBuilder& mesh);

}  // namespace carom::files
