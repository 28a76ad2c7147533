#include "clients/cli/frames/vtk_series.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "clients/cli/frames/poly_data.h"
#include "clients/cpp/files/file_error.h"

namespace carom::cli {
namespace {

namespace fs = std::filesystem;
using viewer::SceneObject;

fs::path FolderOf(const fs::path& path) { return path.parent_path() / (path.stem().string() + "_frames"); }

bool IsFileOfSeries(const fs::path& file) {
  const std::string stem = file.stem().string();
  const std::string part = stem.substr(0, stem.find_last_not_of("0123456789") + 1);
  return file.extension() == ".vtp" && part != stem &&
         (part == "particles_" || part == "colliders_" || part == "moving_colliders_");
}

std::string AsXmlAttribute(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    const bool is_special = std::string_view("&<>\"\t\n\r").find(byte) != std::string_view::npos;
    escaped += is_special ? fmt::format("&#{};", int{byte}) : std::string(1, byte);
  }
  return escaped;
}

bool LooksSame(const SceneObject& a, const SceneObject& b) {
  return a.id == b.id && a.surface == b.surface && a.scale == b.scale && a.rotation == b.rotation &&
         a.position == b.position && a.name == b.name && a.sensor == b.sensor && a.color == b.color;
}

void SaveParticles(const Frame& frame, const fs::path& path) {
  const v1::ParticleArrays& columns = frame.particles;
  std::vector<std::int32_t> cells(frame.size());
  std::iota(cells.begin(), cells.end(), 0);
  std::vector<viewer::Color> colors(frame.size());
  for (std::size_t row = 0; row < frame.size(); ++row) colors[row] = frame.BallAt(row).color;
  const std::vector time{frame.time};
  const std::vector tick{frame.tick};
  PolyData data{.points = columns.positions(),
                .cells = PolyData::BytesOf(cells),
                .point_data = {{"id", "UInt64", 1, columns.ids()},
                               {"velocity", "Float64", 3, columns.velocities()},
                               {"spin", "Float64", 3, columns.spins()},
                               {"radius", "Float64", 1, columns.radii()},
                               {"mass", "Float64", 1, columns.masses()},
                               {"group", "UInt16", 1, columns.groups()},
                               {"motion", "UInt8", 1, columns.motions()},
                               {"color", "UInt8", 3, PolyData::BytesOf(colors)}},
                .field_data = {{"time", "Float64", 1, PolyData::BytesOf(time)},
                               {"tick", "UInt64", 1, PolyData::BytesOf(tick)}},
                .names_title = "group_names",
                .names = {columns.group_names().begin(), columns.group_names().end()}};
  if (frame.scene.period != Vec3{0})
    data.point_data.push_back({"unwrapped_position", "Float64", 3, columns.unwrapped_positions()});
  data.Save(path);
}

// A mesh keeps its own vertices and the order of its triangles, by which events and forces name them.
void AddTriangles(const SceneObject& object, const Frame& frame, const viewer::Bounds& extent,
                  std::vector<Vec3>& points, std::vector<std::int32_t>& corners) {
  const auto first = static_cast<std::int32_t>(points.size());
  const auto add_corners = [&](const auto& indices) {
    for (const std::uint32_t index : indices) corners.push_back(first + static_cast<std::int32_t>(index));
  };
  if (object.kind == SceneObject::Kind::kMesh) {
    const v1::Mesh& mesh = *frame.meshes.at(object.id);
    for (int i = 0; i + 2 < mesh.vertices_size(); i += 3)
      points.push_back(object.PointToWorld({mesh.vertices(i), mesh.vertices(i + 1), mesh.vertices(i + 2)}));
    return add_corners(mesh.triangles());
  }
  const bool is_plane = object.kind == SceneObject::Kind::kPlane;
  const Vec3 origin =
      is_plane ? object.PointToLocal(extent.centre()) * Vec3{1, 0, 1} : object.surface->origin;
  for (const viewer::Surface::Vertex& vertex : object.surface->vertices)
    points.push_back(object.PointToWorld(origin + (is_plane ? extent.radius() : 1) * Vec3{vertex.position}));
  add_corners(object.surface->triangles);
}

void SaveColliders(const std::vector<SceneObject>& objects, const Frame& frame, const viewer::Bounds& extent,
                   const fs::path& path) {
  std::vector<Vec3> points;
  std::vector<std::int32_t> corners;
  std::vector<std::uint32_t> ids;
  std::vector<std::uint8_t> sensors;
  std::vector<viewer::Color> colors;
  std::vector<std::uint64_t> named_ids;
  std::vector<std::string> names;
  for (const SceneObject& object : objects) {
    AddTriangles(object, frame, extent, points, corners);
    ids.resize(corners.size() / 3, object.id);
    sensors.resize(ids.size(), object.sensor ? 1 : 0);
    colors.resize(ids.size(), object.color);
    named_ids.push_back(object.id);
    names.push_back(object.name);
  }
  PolyData{.points = PolyData::BytesOf(points),
           .cells = PolyData::BytesOf(corners),
           .corners = 3,
           .cell_data = {{"collider", "UInt32", 1, PolyData::BytesOf(ids)},
                         {"sensor", "UInt8", 1, PolyData::BytesOf(sensors)},
                         {"color", "UInt8", 3, PolyData::BytesOf(colors)}},
           .field_data = {{"collider_ids", "UInt64", 1, PolyData::BytesOf(named_ids)}},
           .names_title = "collider_names",
           .names = std::move(names)}
      .Save(path);
}

}  // namespace

void VtkSeries::CheckWritable(const fs::path& path) {
  GrowingFile::CheckWritable(path);
  const fs::path folder = FolderOf(path);
  std::error_code error;
  GrowingFile::CheckWritable(fs::exists(folder, error) ? folder / "particles_000000.vtp" : folder);
}

VtkSeries::VtkSeries(const fs::path& path)
    : folder_(FolderOf(path)), index_(path, "</Collection>\n</VTKFile>\n") {
  index_.Write("<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n");
  index_.EndFrame();
  try {
    fs::create_directory(folder_);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      if (IsFileOfSeries(entry.path())) fs::remove(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw files::FileError(error.path1(), 0, "cannot be written: " + error.code().message());
  }
}

void VtkSeries::Write(const Frame& frame) {
  if (frames_ == 0) extent_ = frame.Extent(frame.scene.bounds);
  const std::string particles = fmt::format("particles_{:06}.vtp", frames_);
  SaveParticles(frame, folder_ / particles);

  std::vector<SceneObject> fixed;
  std::vector<SceneObject> moving;
  for (const SceneObject& object : frame.scene.objects) {
    const auto earlier = std::ranges::lower_bound(fixed_.objects, object.id, {}, &SceneObject::id);
    const bool stands = frames_ == 0 || (earlier != fixed_.objects.end() && LooksSame(*earlier, object));
    (stands ? fixed : moving).push_back(object);
  }
  Update(fixed_, std::move(fixed), frame);
  Update(moving_, std::move(moving), frame);

  const double timestep = TimestepOf(frame);
  const auto list = [&](int part, std::string_view name, const std::string& file) {
    index_.Write(fmt::format("<DataSet timestep=\"{}\" part=\"{}\" name=\"{}\" file=\"{}/{}\"/>\n", timestep,
                             part, name, AsXmlAttribute(folder_.filename().string()), file));
  };
  list(0, "particles", particles);
  list(1, fixed_.name, fixed_.file);
  list(2, moving_.name, moving_.file);
  index_.EndFrame();
  ++frames_;
}

// ParaView orders the frames by this, so it must rise even through a reset.
double VtkSeries::TimestepOf(const Frame& frame) {
  if (frames_ > 0 && frame.time + time_offset_ <= last_timestep_)
    time_offset_ = last_timestep_ + 1 / frame.tick_rate - frame.time;
  return last_timestep_ = frame.time + time_offset_;
}

void VtkSeries::Update(ColliderPart& part, std::vector<SceneObject> objects, const Frame& frame) {
  if (!part.file.empty() && std::ranges::equal(objects, part.objects, LooksSame)) return;
  part.objects = std::move(objects);
  part.file = fmt::format("{}_{:06}.vtp", part.name, frames_);
  SaveColliders(part.objects, frame, extent_, folder_ / part.file);
}

}  // namespace carom::cli
