// Sends the mesh and asset files that a scene or a command names.
#pragma once

#include "clients/cpp/connection.h"
#include "clients/cpp/files/message_file.h"

namespace carom::cli {

// An error names the file that the server refused.
void UploadMeshes(const client::Connection& connection, const files::MeshFiles& meshes);

}  // namespace carom::cli
