#include "clients/cpp/recording/writer/writer.h"

#include <algorithm>
#include <stdexcept>

#include "clients/cpp/replica/mesh_chunks.h"
#include "proto/limits.h"

namespace carom::recording {
namespace {

// A keyframe is restated once the frames since the last cost this many times as much. Fewer makes files
// larger, by one part in this many; more makes seeking slower.
constexpr std::size_t kCostBetweenKeyframes = 4;
// This much is read in a few milliseconds, so a small scene gains nothing from closer keyframes.
constexpr std::size_t kLeastCostBetweenKeyframes = std::size_t{256} << 10;
// Even an empty frame takes about as long to read as this many bytes.
constexpr std::size_t kCostOfFrame = 64;

}  // namespace

std::set<std::string> Writer::MissingMeshes(const v1::Frame& message) const {
  std::set<std::string> missing;
  for (const v1::PlacedCollider& placed : message.setting().colliders()) {
    const std::string& hash = placed.collider().mesh().hash();
    if (placed.collider().has_mesh() && !hashes_.contains(hash)) missing.insert(hash);
  }
  return missing;
}

std::set<std::string> Writer::MissingAssets(const v1::Frame& message) const {
  std::set<std::string> missing = client::AssetsOf(message.setting().looks());
  std::erase_if(missing, [&](const std::string& hash) { return hashes_.contains(hash); });
  return missing;
}

void Writer::WriteChunks(const std::string& hash, const auto&... content) {
  BlockHeader header{.kind = BlockKind::kMesh, .more = true, .position = MeshKey(hash)};
  std::string block;
  client::CutIntoChunks(content..., [&](const google::protobuf::MessageLite& chunk) {
    if (!block.empty()) WriteBlock(header, std::exchange(block, {}));
    AppendMessage(chunk.SerializeAsString(), block);
    return true;
  });
  header.more = false;
  WriteBlock(header, block);
  hashes_.insert(hash);
}

void Writer::AddMesh(const std::string& hash, const v1::Mesh& mesh) {
  WriteChunks(hash, client::SpanOf(mesh.vertices()), client::SpanOf(mesh.triangles()));
  ++totals_.meshes;
}

void Writer::AddAsset(const std::string& hash, std::string_view data) { WriteChunks(hash, data); }

void Writer::Add(const v1::Frame& message) {
  if (message.keyframe()) {
    messages_.clear();
    frame_.Clear();
  }
  frame_.Add(message);
  // These fields mean nothing outside the stream that they came on.
  v1::Frame& kept = messages_.emplace_back(message);
  kept.clear_completed_unix_micros();
  kept.clear_cursor();
  kept.clear_acks();
  kept.clear_pong();
  if (message.more()) return;
  WriteFrame();
  messages_.clear();
  frame_.Clear();
}

void Writer::WriteFrame() {
  CountFrame();
  if (frame_.header->keyframe) {
    CompleteKeyframe(messages_.front());
    keyframe_cost_ = WriteInOwnBlocks(BlockKind::kKeyframe, messages_);
    cost_since_ = 0;
    return;
  }
  if (messages_.size() > 1) {
    cost_since_ += WriteInOwnBlocks(BlockKind::kFrames, messages_);
  } else {
    const std::string bytes = messages_.front().SerializeAsString();
    AppendMessage(bytes, waiting_);
    waiting_position_ = totals_.ticks;
    cost_since_ += bytes.size() + kCostOfFrame;
    if (waiting_.size() >= kChunkBytes) Flush();
  }
  if (cost_since_ >= std::max(kCostBetweenKeyframes * keyframe_cost_, kLeastCostBetweenKeyframes)) {
    keyframe_cost_ = WriteInOwnBlocks(BlockKind::kRestatement, keyframes_.Build());
    cost_since_ = 0;
  }
}

// Applies the frame that has just come to the keyframe builder and the totals.
void Writer::CountFrame() {
  const client::FrameHeader& header = *frame_.header;
  const bool first = totals_.frames == 0;
  if (!first && frame_.info && frame_.info->tick_rate() != info().tick_rate())
    throw std::runtime_error("another session, with another tick rate, has taken the name");
  const std::uint64_t ticks = header.tick - info().tick();
  const bool cut = header.keyframe && (header.epoch != info().epoch() || ticks != 0);
  const bool was_open = !first && !keyframes_.status().standing->over();
  keyframes_.Apply(frame_);

  if (!first) {
    totals_.ticks += cut ? 1 : ticks;
    totals_.cuts += cut ? 1 : 0;
  }
  totals_.seconds = static_cast<double>(totals_.ticks) / info().tick_rate();
  ++totals_.frames;
  // The next round may have begun by the time of the frame, which then has only the event.
  const bool ended = keyframes_.status().standing->over() ||
                     std::ranges::count(frame_.events, v1::Event::ROUND_ENDED, &v1::Event::type) > 0;
  totals_.rounds += was_open && ended ? 1 : 0;
  totals_.events += frame_.events.size();
  totals_.events_dropped += frame_.events_dropped;
  totals_.event_gaps += frame_.events_gap ? 1 : 0;
}

// A reader may start at any keyframe, but the server sends these three fields only in a stream's first.
void Writer::CompleteKeyframe(v1::Frame& message) const {
  const client::FollowStatus& status = keyframes_.status();
  *message.mutable_standing() = *status.standing;
  *message.mutable_metadata() = *status.metadata;
  *message.mutable_roster() = *status.roster;
}

std::size_t Writer::WriteInOwnBlocks(BlockKind kind, const std::vector<v1::Frame>& messages) {
  Flush();
  std::size_t bytes = 0;
  std::string content;
  for (const v1::Frame& message : messages) {
    AppendMessage(message.SerializeAsString(), content);
    if (message.more() && content.size() < kChunkBytes) continue;
    bytes += content.size();
    WriteBlock({.kind = kind, .more = message.more(), .position = totals_.ticks}, std::exchange(content, {}));
  }
  return bytes;
}

void Writer::Flush() {
  if (waiting_.empty()) return;
  WriteBlock({.kind = BlockKind::kFrames, .position = waiting_position_}, waiting_);
  waiting_.clear();
}

void Writer::Finish() {
  Flush();
  WriteBlock({.kind = BlockKind::kEnd, .position = totals_.ticks}, "");
}

void Writer::WriteBlock(const BlockHeader& header, std::string_view content) {
  std::string bytes = totals_.bytes == 0 ? FileHeader() : "";
  bytes += PackBlock(header, content, totals_.bytes + bytes.size());
  write_(bytes);
  totals_.bytes += bytes.size();
}

}  // namespace carom::recording
