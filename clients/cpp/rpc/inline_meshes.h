// Uploads the meshes that a request holds as arrays, so that the request can name them by hash.
#pragma once

#include <vector>

#include "clients/cpp/connection.h"

namespace carom::client {

// Uploads each mesh that is given as arrays, and leaves its hash in their place. Returns those meshes.
[[nodiscard]] std::vector<v1::Mesh> UploadInlineMeshes(const Connection& connection, v1::Scene& scene);
[[nodiscard]] std::vector<v1::Mesh> UploadInlineMeshes(
    const Connection& connection, google::protobuf::RepeatedPtrField<v1::Command>& commands);

// Returns what uploads the meshes again, and then calls `more`, if that is given.
[[nodiscard]] Connection::Uploader UploaderOf(const Connection& connection, std::vector<v1::Mesh> meshes,
                                              const Connection::Uploader& more);

}  // namespace carom::client
