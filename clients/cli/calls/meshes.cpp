// mesh and upload.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "clients/cli/calls/meshes.h"
#include "clients/cli/calls/subcommands.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/mesh_report.h"

namespace carom::cli {
namespace {

constexpr const char* kMeshesSection = "Meshes";
constexpr const char* kFileHelp = "An OBJ, STL, PLY, glTF or GLB file";

void PrintReport(const files::TriangleMesh& mesh, bool json) {
  const auto [min, max] = files::BoundsOf(mesh);
  const double area = files::AreaOf(mesh);
  const bool watertight = files::IsWatertight(mesh);
  if (json) {
    PrintLine(fmt::format(R"({{"triangles":{},"area":{},"min":[{}],"max":[{}],"watertight":{}}})",
                          mesh.triangle_count(), area, fmt::join(min, ","), fmt::join(max, ","), watertight));
    return;
  }
  PrintLine(fmt::format("triangles   {}", mesh.triangle_count()));
  PrintLine(fmt::format("area        {:.7g}", area));
  PrintLine(fmt::format("min         [{:.7g}]", fmt::join(min, ", ")));
  PrintLine(fmt::format("max         [{:.7g}]", fmt::join(max, ", ")));
  PrintLine(fmt::format("watertight  {}", watertight ? "yes" : "no"));
}

auto BlamingFile(const std::filesystem::path& path, const auto& upload) {
  try {
    return upload();
  } catch (const client::Error& error) {
    if (error.code() == client::StatusCode::kUnavailable) throw;
    throw files::FileError(path, 0, error.what());
  }
}

v1::MeshInfo Upload(const client::Connection& connection, const std::filesystem::path& path,
                    const files::TriangleMesh& mesh) {
  return BlamingFile(path, [&] { return connection.UploadMesh(mesh.vertices, mesh.triangles); });
}

void AddMesh(Subcommands& all) {
  Subcommand& mesh =
      all.emplace_back(Subcommand{"mesh", kMeshesSection, "Measure a mesh file; needs no server",
                                  "Example:\n  carom mesh bowl.stl --json"});
  auto& path = mesh.MakeState<std::string>();
  bool& json = mesh.MakeState<bool>();
  mesh.Text("FILE", path, kFileHelp);
  mesh.Flag("--json", json, "Print {triangles, area, min, max, watertight}");
  mesh.run = [&](const client::Endpoint&) { PrintReport(files::ReadMeshFile(path), json); };
}

void AddUpload(Subcommands& all) {
  Subcommand& upload = all.emplace_back(Subcommand{
      "upload", kMeshesSection, "Send a mesh to the server, and print its hash",
      R"(Scenes and commands upload the files that they name. This is for clients that only pass hashes.

Example:
  carom add-collider demo --mesh-hash $(carom upload bowl.stl))"});
  auto& path = upload.MakeState<std::string>();
  bool& json = upload.MakeState<bool>();
  upload.Text("FILE", path, kFileHelp);
  upload.Flag("--json", json, "Print {hash, vertex_count, triangle_count}");
  upload.run = [&](const client::Endpoint& server) {
    const v1::MeshInfo info = Upload(client::Connection(server), path, files::ReadMeshFile(path));
    PrintLine(json ? ToJson(info) : Printable(info.hash()));
  };
}

}  // namespace

void UploadMeshes(const client::Connection& connection, const files::MeshFiles& meshes) {
  for (const auto& [path, loaded] : meshes.by_path()) Upload(connection, path, loaded.mesh);
  for (const auto& entry : meshes.assets())
    BlamingFile(entry.first, [&] { return connection.UploadAsset(entry.second.data); });
}

void AddMeshSubcommands(Subcommands& all) {
  AddMesh(all);
  AddUpload(all);
}

}  // namespace carom::cli
