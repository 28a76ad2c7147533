// One frame of the live stream, assembled from the messages that it was cut into.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "carom/v1/streams.pb.h"
#include "clients/cpp/replica.h"

namespace carom::client {

struct AssembledFrame {
  std::optional<FrameHeader> header;
  codec::Changes changes;
  std::optional<v1::SessionInfo> info;
  // Each is null unless the frame has one.
  std::shared_ptr<const v1::Setting> setting;
  std::shared_ptr<const std::vector<std::string>> groups;
  std::shared_ptr<const v1::Standing> standing;
  std::shared_ptr<const v1::Metadata> metadata;
  std::shared_ptr<const v1::Roster> roster;
  std::vector<v1::ColliderMotion> motions;
  std::vector<v1::SensorCount> sensors;
  std::vector<v1::Event> events;
  std::uint64_t events_dropped = 0;
  bool events_gap = false;
  std::optional<v1::EventCursor> cursor;
  std::vector<v1::InputAck> acks;
  std::optional<v1::Pong> pong;
  std::string exact;
  std::vector<v1::FailedBatch> failed_batches;
  std::uint64_t failed_batch_count = 0;
  std::chrono::microseconds completed{0};
  std::uint64_t bytes = 0;

  // Throws codec::DecodeError if the particles cannot be read.
  void Add(const v1::Frame& message);
  // Empties the frame. The buffer of updates is kept for reuse, unless a keyframe has made it large.
  void Clear();
};

}  // namespace carom::client
