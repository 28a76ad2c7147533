// Turns the messages of the live stream into the bytes of a recording.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "clients/cpp/recording/block.h"
#include "clients/cpp/recording/recorder.h"
#include "clients/cpp/recording/writer/keyframe_builder.h"

namespace carom::recording {

// One thread at a time. Once `write` has thrown, the writer is of no more use.
class Writer {
 public:
  explicit Writer(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  // The hashes of the meshes that this message needs and that have not been added. Add them before it.
  [[nodiscard]] std::set<std::string> MissingMeshes(const v1::Frame& message) const;
  void AddMesh(const std::string& hash, const v1::Mesh& mesh);
  // The same for assets.
  [[nodiscard]] std::set<std::string> MissingAssets(const v1::Frame& message) const;
  void AddAsset(const std::string& hash, std::string_view data);

  // Call it for each message in turn. A keyframe abandons any frame that is not yet whole. Throws
  // codec::DecodeError at one that cannot be read, and std::runtime_error if the tick rate changes.
  void Add(const v1::Frame& message);

  // Writes the whole frames that are waiting for their block to fill. A keyframe never waits.
  void Flush();
  // Flushes, and marks the recording as whole.
  void Finish();

  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] const v1::SessionInfo& info() const { return keyframes_.status().info; }

 private:
  // `content` is what CutIntoChunks takes.
  void WriteChunks(const std::string& hash, const auto&... content);
  void WriteFrame();
  void CountFrame();
  void CompleteKeyframe(v1::Frame& message) const;
  // Writes one frame's messages in blocks that hold nothing else. Returns the bytes of their content.
  std::size_t WriteInOwnBlocks(BlockKind kind, const std::vector<v1::Frame>& messages);
  void WriteBlock(const BlockHeader& header, std::string_view content);

  std::function<void(std::string_view)> write_;
  KeyframeBuilder keyframes_;
  Totals totals_;
  std::set<std::string> hashes_;  // Of the meshes and assets that have been added.
  // The frame that is arriving.
  std::vector<v1::Frame> messages_;
  client::AssembledFrame frame_;
  // Whole frames that wait for their block to fill, and the position of the last.
  std::string waiting_;
  std::uint64_t waiting_position_ = 0;
  // The cost in bytes of reading the latest keyframe, and of reading the frames since.
  std::size_t keyframe_cost_ = 0;
  std::size_t cost_since_ = 0;
};

}  // namespace carom::recording
