#include "clients/cli/frames/frame.h"

#include <algorithm>
#include <utility>

#include "clients/cpp/replica/mesh_chunks.h"
#include "clients/viewer/model/wire.h"

namespace carom::cli {
namespace {

// MergeFrom would replace the columns.
void AppendParticles(const v1::ParticleArrays& chunk, v1::ParticleArrays& all) {
  all.mutable_ids()->append(chunk.ids());
  all.mutable_positions()->append(chunk.positions());
  all.mutable_velocities()->append(chunk.velocities());
  all.mutable_spins()->append(chunk.spins());
  all.mutable_radii()->append(chunk.radii());
  all.mutable_masses()->append(chunk.masses());
  all.mutable_groups()->append(chunk.groups());
  all.mutable_colors()->append(chunk.colors());
  all.mutable_motions()->append(chunk.motions());
  all.mutable_unwrapped_positions()->append(chunk.unwrapped_positions());
  if (chunk.group_names_size() > all.group_names_size()) *all.mutable_group_names() = chunk.group_names();
}

void CheckColumns(const Frame& frame) {
  const v1::ParticleArrays& all = frame.particles;
  const auto has = [&](const std::string& column, std::size_t bytes) {
    return column.size() == bytes * frame.size();
  };
  if (!has(all.positions(), 24) || !has(all.velocities(), 24) || !has(all.spins(), 24) ||
      !has(all.radii(), 8) || !has(all.masses(), 8) || !has(all.groups(), 2) || !has(all.colors(), 4) ||
      !has(all.motions(), 1) || !has(all.unwrapped_positions(), 24)) {
    throw client::Error(client::StatusCode::kDataLoss, "the server sent columns of different lengths");
  }
}

}  // namespace

viewer::Ball Frame::BallAt(std::size_t row) const {
  const auto id = EntryOf<std::uint64_t>(particles.ids(), row);
  const auto color = EntryOf<std::int32_t>(particles.colors(), row);
  return {.id = id,
          .position = EntryOf<Vec3>(particles.positions(), row),
          .velocity = EntryOf<Vec3>(particles.velocities(), row),
          .radius = EntryOf<double>(particles.radii(), row),
          .color = color < 0 ? viewer::PaletteColor(id) : viewer::Rgb(color),
          .group = EntryOf<std::uint16_t>(particles.groups(), row)};
}

viewer::Bounds Frame::Extent(viewer::Bounds extent) const {
  for (std::size_t row = 0; row < size(); ++row)
    extent.Add(EntryOf<Vec3>(particles.positions(), row), EntryOf<double>(particles.radii(), row));
  if (extent.empty() || extent.radius() == 0) extent.Add(Vec3{0}, 1);
  extent.Add(extent.centre(), extent.radius() / 100);
  return extent;
}

FrameReader::FrameReader(client::Connection connection, bool with_colliders)
    : connection_(std::move(connection)),
      with_colliders_(with_colliders),
      builder_([this](const std::string& hash, const viewer::Smoothing& smoothing) {
        const std::shared_ptr<const v1::Mesh> mesh = MeshOf(hash);
        return viewer::MakeSurface(client::SpanOf(mesh->vertices()), client::SpanOf(mesh->triangles()),
                                   smoothing);
      }) {}

const Frame& FrameReader::Read(const std::string& session) {
  v1::GetStateRequest request;
  request.set_session(session);
  request.set_colliders(with_colliders_);
  for (int column = v1::Selection::POSITION; column <= v1::Selection::UNWRAPPED_POSITION; ++column)
    request.mutable_arrays()->add_columns(static_cast<v1::Selection::Column>(column));
  frame_.particles.Clear();
  std::vector<client::MovingCollider> poses;
  connection_.GetState(request, [&](const v1::GetStateResponse& chunk) {
    frame_.tick = chunk.tick();
    frame_.time = chunk.time();
    AppendParticles(chunk.arrays(), frame_.particles);
    for (const v1::ColliderState& collider : chunk.colliders()) {
      const auto& turn = collider.orientation();
      if (turn.size() == 4)
        poses.push_back(
            {collider.id(), viewer::FromWire(collider.position()), {turn[3], turn[0], turn[1], turn[2]}});
    }
  });
  CheckColumns(frame_);

  v1::GetSessionResponse described = connection_.GetSession(session);
  frame_.tick_rate = described.info().tick_rate();
  frame_.setting.Swap(described.mutable_setting());
  if (!with_colliders_) frame_.setting.clear_colliders();
  std::map<std::uint32_t, std::shared_ptr<const v1::Mesh>> meshes;
  for (const v1::PlacedCollider& placed : frame_.setting.colliders()) {
    if (placed.collider().has_mesh()) meshes[placed.id()] = MeshOf(placed.collider().mesh().hash());
  }
  frame_.meshes = std::move(meshes);
  std::erase_if(meshes_, [](const auto& entry) { return entry.second.expired(); });
  frame_.scene = viewer::Moved(builder_.Build(frame_.setting), poses);
  return frame_;
}

std::shared_ptr<const v1::Mesh> FrameReader::MeshOf(const std::string& hash) {
  std::shared_ptr<const v1::Mesh> mesh = meshes_[hash].lock();
  if (!mesh) meshes_[hash] = mesh = std::make_shared<const v1::Mesh>(connection_.GetMesh(hash));
  return mesh;
}

}  // namespace carom::cli
