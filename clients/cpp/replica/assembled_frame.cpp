#include "clients/cpp/replica/assembled_frame.h"

#include <utility>

namespace carom::client {
namespace {

// gRPC's length prefix and the header of an HTTP/2 frame.
constexpr std::size_t kFramingBytes = 5 + 9;

void Append(auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); }

}  // namespace

void AssembledFrame::Add(const v1::Frame& message) {
  if (!header) header = {message.epoch(), message.tick(), message.keyframe()};
  codec::Decode(message.particles(), changes);
  if (message.has_info()) info = message.info();
  if (message.has_setting()) setting = std::make_shared<const v1::Setting>(message.setting());
  if (message.has_standing()) standing = std::make_shared<const v1::Standing>(message.standing());
  if (message.has_metadata()) metadata = std::make_shared<const v1::Metadata>(message.metadata());
  if (message.has_roster()) roster = std::make_shared<const v1::Roster>(message.roster());
  if (!message.groups().empty())
    groups =
        std::make_shared<const std::vector<std::string>>(message.groups().begin(), message.groups().end());
  Append(motions, message.motions());
  Append(sensors, message.sensors());
  Append(events, message.events());
  events_dropped += message.events_dropped();
  events_gap = events_gap || message.events_gap();
  if (message.has_cursor()) cursor = message.cursor();
  Append(acks, message.acks());
  Append(failed_batches, message.failed_batches());
  failed_batch_count += message.failed_batch_count();
  exact += message.exact();
  if (message.has_pong()) pong = message.pong();
  if (message.completed_unix_micros() != 0)
    completed = std::chrono::microseconds(message.completed_unix_micros());
  bytes += message.ByteSizeLong() + kFramingBytes;
}

void AssembledFrame::Clear() {
  codec::Changes kept = header && !header->keyframe ? std::move(changes) : codec::Changes();
  kept.Clear();
  *this = {.changes = std::move(kept)};
}

}  // namespace carom::client
