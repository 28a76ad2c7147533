// The readers of OBJ, STL and PLY for src/files/mesh/mesh-module.ts. Each instance of the module reads one
// file.
#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <utility>

#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/meshes/mesh_formats.h"
#include "clients/web/wasm/exports.h"

namespace carom::files {
namespace {

// Few files take less for a vertex or a triangle. Binary STL, the tightest of the usual ones, takes 50 for
// three vertices. A higher figure lets more meshes outgrow their room; a lower one takes more address space.
constexpr std::size_t kLeastBytesEach = 16;

MeshSource opened;
TriangleMesh result;
std::string explanation;

// A module never gives memory back, so an array that grew would leave all its earlier sizes behind. Room
// that stays unused is never touched, and takes no physical memory.
void ReadOpened(MeshReader read) {
  const std::size_t most = opened.bytes.size() / kLeastBytesEach;
  MeshBuilder mesh;
  mesh.Reserve(most, most);
  result = ReadMesh(read, opened, std::move(mesh));
}

}  // namespace

// Returns room for the file's bytes, which the caller fills before it calls a reader.
CAROM_EXPORT("open") char* Open(std::size_t size) {
  std::set_new_handler([] { throw BadValue("is too large for this browser's memory: use carom create"); });
  char* bytes = new char[size];
  opened.bytes = {bytes, size};
  return bytes;
}

CAROM_EXPORT("readObj") void ReadAsObj() { ReadOpened(ReadObj); }
CAROM_EXPORT("readStl") void ReadAsStl() { ReadOpened(ReadStl); }
CAROM_EXPORT("readPly") void ReadAsPly() { ReadOpened(ReadPly); }

CAROM_EXPORT("vertices") const double* Vertices() { return result.vertices.data(); }
CAROM_EXPORT("vertexCount") std::size_t VertexCount() { return result.vertex_count(); }
CAROM_EXPORT("triangles") const std::uint32_t* Triangles() { return result.triangles.data(); }
CAROM_EXPORT("triangleCount") std::size_t TriangleCount() { return result.triangle_count(); }

// Unlike the other exports, faultLine and explainFault are for after a throw, which leaves the source intact.
CAROM_EXPORT("faultLine") std::size_t FaultLine() { return LineOfFault(opened); }

CAROM_EXPORT("explainFault") const char* Explanation(const char* problem, std::size_t size) {
  explanation = ExplainFault({problem, size}, opened);
  return explanation.c_str();
}

}  // namespace carom::files
