#include "clients/cpp/rpc/inline_meshes.h"

#include <string>
#include <utility>

#include "clients/cpp/replica/mesh_chunks.h"

namespace carom::client {
namespace {

// `path` names the collider in the request, as the server would in an error of its own.
void UploadInlineMesh(const Connection& connection, const std::string& path, v1::Collider& collider,
                      std::vector<v1::Mesh>& uploaded) {
  const v1::Mesh& mesh = collider.mesh();
  // The server explains what is wrong with any other mixture of fields.
  if (mesh.vertices().empty() || mesh.triangles().empty() || !mesh.hash().empty() || !mesh.file().empty())
    return;
  try {
    v1::Mesh by_hash;
    by_hash.set_smooth(mesh.smooth());
    by_hash.set_hash(connection.UploadMesh(SpanOf(mesh.vertices()), SpanOf(mesh.triangles())).hash());
    uploaded.push_back(std::exchange(*collider.mutable_mesh(), std::move(by_hash)));
  } catch (const Error& error) {
    const std::string message = error.what();
    if (!message.starts_with("vertices") && !message.starts_with("triangles")) throw;
    throw Error(error.code(), path + ".mesh." + message);
  }
}

}  // namespace

std::vector<v1::Mesh> UploadInlineMeshes(const Connection& connection, v1::Scene& scene) {
  std::vector<v1::Mesh> uploaded;
  for (int i = 0; i < scene.colliders_size(); ++i) {
    UploadInlineMesh(connection, "colliders[" + std::to_string(i) + "]", *scene.mutable_colliders(i),
                     uploaded);
  }
  return uploaded;
}

std::vector<v1::Mesh> UploadInlineMeshes(const Connection& connection,
                                         google::protobuf::RepeatedPtrField<v1::Command>& commands) {
  std::vector<v1::Mesh> uploaded;
  for (int i = 0; i < commands.size(); ++i) {
    v1::Command& command = commands[i];
    const std::string path = "commands[" + std::to_string(i) + "]";
    if (command.has_add_collider()) {
      UploadInlineMesh(connection, path + ".add_collider", *command.mutable_add_collider(), uploaded);
    } else if (command.change_collider().has_changes()) {
      UploadInlineMesh(connection, path + ".change_collider.changes",
                       *command.mutable_change_collider()->mutable_changes(), uploaded);
    }
  }
  return uploaded;
}

Connection::Uploader UploaderOf(const Connection& connection, std::vector<v1::Mesh> meshes,
                                const Connection::Uploader& more) {
  if (meshes.empty()) return more;
  return [connection, meshes = std::move(meshes), more] {
    for (const v1::Mesh& mesh : meshes)
      connection.UploadMesh(SpanOf(mesh.vertices()), SpanOf(mesh.triangles()));
    if (more) more();
  };
}

}  // namespace carom::client
