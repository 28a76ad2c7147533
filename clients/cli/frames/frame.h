// All of a session at one tick, in full precision.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "clients/cpp/connection.h"
#include "clients/viewer/model/render_scene.h"

namespace carom::cli {

using viewer::Vec3;

// An entry of a column of ParticleArrays.
template <typename Value>
[[nodiscard]] Value EntryOf(const std::string& column, std::size_t row) {
  Value value;
  std::memcpy(&value, column.data() + row * sizeof value, sizeof value);
  return value;
}

struct Frame {
  [[nodiscard]] std::size_t size() const { return particles.ids().size() / sizeof(std::uint64_t); }
  [[nodiscard]] viewer::Ball BallAt(std::size_t row) const;
  // Widens the bounds to the particles, and so that they are not flat.
  [[nodiscard]] viewer::Bounds Extent(viewer::Bounds extent = {}) const;

  std::uint64_t tick = 0;
  double time = 0;
  double tick_rate = 0;
  v1::ParticleArrays particles;  // With every column.
  v1::Setting setting;
  viewer::RenderScene scene;  // With the colliders where they are at this tick.
  // By their colliders' ids, as they were uploaded.
  std::map<std::uint32_t, std::shared_ptr<const v1::Mesh>> meshes;
};

// It downloads a mesh once, for as long as each frame has it. Methods throw client::Error.
class FrameReader {
 public:
  // Without colliders, a frame's scene has only the period of space.
  FrameReader(client::Connection connection, bool with_colliders);
  FrameReader(const FrameReader&) = delete;
  FrameReader& operator=(const FrameReader&) = delete;

  // The frame lasts until the next call.
  const Frame& Read(const std::string& session);

 private:
  std::shared_ptr<const v1::Mesh> MeshOf(const std::string& hash);

  const client::Connection connection_;
  const bool with_colliders_;
  std::map<std::string, std::weak_ptr<const v1::Mesh>> meshes_;
  viewer::RenderSceneBuilder builder_;
  Frame frame_;
};

}  // namespace carom::cli
