#include "server/broadcast/frames.h"

#include <fmt/format.h>

#include <utility>

#include "proto/limits.h"

namespace carom::server {
namespace {

using google::protobuf::Arena;

// About a mebibyte, with every column.
constexpr std::size_t kParticlesPerArrayPage = 10'000;

// A frame of one message with no more events than this is built at once. To hand its header to another
// thread, which then finds none of it in its cache, would take longer.
constexpr std::size_t kEventsBuiltAtOnce = 4;

// A large header and setting get a message to themselves, so that none passes what gRPC clients accept.
std::size_t LeadingPages(const google::protobuf::Message& header, const SharedBytes& setting) {
  return header.ByteSizeLong() + (setting ? setting->size() : 0) > kChunkBytes ? 1 : 0;
}

// The extras go in the first message of a frame, and the events in the last.
template <typename Response>
Message Finish(Response& response, std::size_t page, std::size_t pages, const FrameExtras& extras,
               const EventLog& events) {
  response.set_more(page + 1 < pages);
  if (!response.more()) {
    events.CopyTo(*response.mutable_events());
    response.set_events_dropped(events.dropped);
  }
  Message message(response);
  if (page > 0) return message;
  if (extras.setting) message.Share(Response::kSettingFieldNumber, extras.setting);
  if (extras.standing) message.Share(Response::kStandingFieldNumber, extras.standing);
  if (extras.metadata) message.Share(Response::kMetadataFieldNumber, extras.metadata);
  if (extras.roster) message.Share(Response::kRosterFieldNumber, extras.roster);
  return message;
}

void ShareChunk(const std::shared_ptr<const replication::Packet>& packet, std::size_t chunk,
                Message& message) {
  if (!packet->chunks[chunk].empty())
    message.Share(v1::Frame::kParticlesFieldNumber, SharedBytes(packet, &packet->chunks[chunk]));
}

}  // namespace

Pages LiveFrame(v1::Frame header, FrameExtras extras, std::shared_ptr<const replication::Packet> packet,
                std::shared_ptr<const EventLog> events) {
  const std::size_t lead = LeadingPages(header, extras.setting);
  const std::size_t pages = lead + packet->chunks.size();
  if (pages == 1 && events->entries.size() <= kEventsBuiltAtOnce) {
    Message message = Finish(header, 0, 1, extras, *events);
    ShareChunk(packet, 0, message);
    return {1, [message = std::move(message)](std::size_t) { return message; }};
  }
  return {pages, [lead, pages, header = std::move(header), extras = std::move(extras),
                  packet = std::move(packet), events = std::move(events)](std::size_t page) {
            Arena arena;
            auto& frame = *v1::Frame::default_instance().New(&arena);
            if (page == 0) frame = header;
            frame.set_epoch(header.epoch());
            frame.set_tick(header.tick());
            frame.set_completed_unix_micros(header.completed_unix_micros());
            frame.clear_cursor();
            if (page + 1 == pages && header.has_cursor()) *frame.mutable_cursor() = header.cursor();
            Message message = Finish(frame, page, pages, extras, *events);
            if (page >= lead) ShareChunk(packet, page - lead, message);
            return message;
          }};
}

Pages PlainFrame(v1::WatchResponse header, FrameExtras extras, std::shared_ptr<const StateCopy> state,
                 const std::optional<replication::ViewFilter>& view, std::shared_ptr<const EventLog> events) {
  const std::size_t lead = LeadingPages(header, extras.setting);
  const std::size_t pages = lead + state->page_count();
  return {pages, [lead, pages, header = std::move(header), extras = std::move(extras),
                  state = std::move(state), view, events = std::move(events)](std::size_t page) {
            Arena arena;
            auto& response = *v1::WatchResponse::default_instance().New(&arena);
            if (page == 0) response = header;
            if (page < lead) {
              state->FillTime(response);
            } else {
              state->FillPage(page - lead, response, view ? &*view : nullptr);
            }
            return Finish(response, page, pages, extras, *events);
          }};
}

Pages StatePages(std::shared_ptr<const StateCopy> state, const v1::GetStateResponse& header,
                 std::optional<Columns> columns) {
  const std::size_t pages = columns ? state->size() / kParticlesPerArrayPage + 1 : state->page_count();
  return {pages, [header, columns, state = std::move(state)](std::size_t page) {
            Arena arena;
            auto& response = *v1::GetStateResponse::default_instance().New(&arena);
            response = header;
            if (columns) {
              state->AppendArrays(*columns, *response.mutable_arrays(), page * kParticlesPerArrayPage,
                                  kParticlesPerArrayPage);
            } else {
              state->FillPage(page, response);
            }
            return Message(response);
          }};
}

}  // namespace carom::server
