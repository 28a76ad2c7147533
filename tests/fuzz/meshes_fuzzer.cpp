// An input is a mesh file. Its first bytes choose the format, so `carom mesh` can read any finding too.
#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/mesh_file.h"
#include "clients/cpp/files/mesh_report.h"
#include "clients/cpp/files/painted_model.h"
#include "tests/fuzz/target.h"
#include "tests/support/temp_folder.h"

namespace carom::fuzz {
namespace {

// Welding a larger mesh would take most of the time.
constexpr std::size_t kMostTrianglesToWeld = 10'000;

struct ModelFolder : test::TempFolder {
  ModelFolder() { Write("data/a b.bin", std::string(1000, '\1')); }
};

const char* NameFor(std::string_view bytes) {
  if (bytes.starts_with("glTF")) return "model.glb";
  if (bytes.starts_with('{')) return "model.gltf";
  if (bytes.starts_with("ply")) return "model.ply";
  return bytes.starts_with("solid") ? "model.stl" : "model.obj";
}

void Check(const files::TriangleMesh& mesh) {
  Require(!mesh.triangles.empty() && mesh.triangles.size() % 3 == 0, "a mesh has whole triangles");
  Require(std::ranges::max(mesh.triangles) < mesh.vertex_count(), "every corner is a vertex");
  std::vector<bool> used(mesh.vertex_count());
  for (const std::uint32_t corner : mesh.triangles) used[corner] = true;
  Require(std::find(used.begin(), used.end(), false) == used.end(), "every vertex is used");
  Require(std::isfinite(files::AreaOf(mesh)), "the area is finite");
  if (mesh.triangle_count() <= kMostTrianglesToWeld) std::ignore = files::IsWatertight(mesh);
}

// As a viewer reads the models of a scene's looks.
void CheckAsArt(std::string_view bytes) try {
  const files::PaintedModel model = files::ReadPaintedModel(bytes);
  for (const files::PaintedModel::Part& part : model.parts) {
    Require(std::ranges::max(part.triangles) < part.vertices.size(), "every corner of a part is a vertex");
    Require(!part.texture || part.texture->image < model.images.size(), "every texture has an image");
  }
} catch (const files::BadValue& fault) {
  Require(*fault.what() != '\0', "a refusal has a reason");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const ModelFolder folder;
  const std::string_view bytes = BytesOf(data, size);
  CheckAsArt(bytes);
  const std::filesystem::path path = folder.Write(NameFor(bytes), bytes);
  try {
    Check(files::ReadMeshFile(path));
  } catch (const files::FileError& error) {
    Require(std::string_view(error.what()).starts_with(path.string() + ":"), "a refusal names the file");
  }
  // Some file systems wait for the disk when a file is overwritten.
  std::filesystem::remove(path);
  return 0;
}

}  // namespace carom::fuzz
