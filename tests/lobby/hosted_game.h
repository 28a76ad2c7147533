// A hosted session with seats, and the calls of its players.
#pragma once

#include <fmt/format.h>
#include <string>
#include <utility>
#include <vector>

#include "server/broadcast/inputs.h"
#include "tests/session/hosted.h"
#include "tests/support/wait.h"

namespace carom::server {

// Two seats, far from a ball at rest.
inline const std::string kTable = R"(
  colliders { name: 'left bat' sphere { radius: 0.1 } position: [-5, 0, 0] }
  colliders { name: 'right bat' box {} position: [5, 0, 0] }
  colliders { name: 'net' box {} position: [0, 9, 0] }
  particles { group: 'ball' mass: 2 }
  particles { group: 'jack' position: [0, 0, 3] }
  seats { name: 'left'
          colliders { name: 'left bat' max_speed: 6 region { min: [-8, 0, -1] max: [-2, 0, 1] } }
          spawns { particle { group: 'shot' position: [-5, 3, 0] velocity: [0, 1, 0] radius: 0.01 }
                   region { min: [-6, 3, -1] max: [-4, 3, 1] } max_speed: 5 rate: 20 }
          strikes { group: 'ball' max_impulse: 10 rate: 2 region { max: [1, 1, 1] } } }
  seats { name: 'right'
          colliders { name: 'right bat' max_angular_speed: 1 rotation { min: [0, -30, 0] max: [0, 30, 0] } } }
  counters { name: 'points' }
)";

// Seats named "a", "b" and so on, each with a counter of its name that starts at 1, and a right to spawn.
inline std::string SeatsWith(int count, const std::string& lobby) {
  std::string scene = "tick_rate: 10 lobby { grace: 5 " + lobby + " } ";
  for (int seat = 0; seat < count; ++seat) {
    scene +=
        fmt::format("counters {{ name: '{0}' value: 1 }} seats {{ name: '{0}' spawns {{ particle {{}} }} }} ",
                    static_cast<char>('a' + seat));
  }
  return scene;
}

inline Identity Guest(const std::string& client, const std::string& subject = "") {
  return {.role = Role::kPlayer, .subject = subject, .client = client};
}

// A Follow call.
struct Stream {
  void Send(const std::string& text) const { uplink->Receive(FromText<v1::FollowRequest>(text)); }
  void Drop() const { outbox->Cancel(); }
  v1::Frame Next() const { return server::Next<v1::Frame>(*outbox); }
  Status End() const { return Drain<v1::Frame>(*outbox).status; }

  // The frames up to the first that passes, merged into one.
  v1::Frame Until(const auto& passes) const {
    v1::Frame merged;
    while (true) {
      const v1::Frame frame = Next();
      const std::uint64_t dropped = merged.events_dropped() + frame.events_dropped();
      if (frame.has_info()) merged.clear_info();
      if (frame.has_roster()) merged.clear_roster();
      if (frame.has_standing()) merged.clear_standing();
      if (frame.has_metadata()) merged.clear_metadata();
      merged.MergeFrom(frame);
      merged.set_tick(frame.tick());
      merged.set_events_dropped(dropped);
      if (passes(merged)) return merged;
    }
  }
  v1::Frame UntilTick(std::uint64_t tick) const {
    return Until([&](const v1::Frame& frame) { return frame.tick() >= tick; });
  }
  v1::Frame UntilEvents(int count) const {
    return Until([&](const v1::Frame& frame) { return frame.events_size() >= count; });
  }

  OutboxPtr outbox;
  std::shared_ptr<Uplink> uplink;
};

class HostedGame : public Hosted {
 protected:
  using Hosted::Hosted;

  Answer<v1::Ticket> Join(const std::string& fields = "", Identity who = {}, const std::string& name = "s") {
    return Drain<v1::Ticket>(
        *Start(&LobbyHandler::Join, "session: '" + name + "' " + fields, std::move(who)));
  }
  Answer<v1::LeaveResponse> Leave(const v1::Ticket& ticket) {
    return Drain<v1::LeaveResponse>(
        *Start(&LobbyHandler::Leave, fmt::format("session: '{}' key: '{}'", ticket.session(), ticket.key())));
  }
  Answer<v1::ReadyResponse> Ready(const v1::Ticket& ticket) {
    return Drain<v1::ReadyResponse>(
        *Start(&LobbyHandler::Ready, fmt::format("session: '{}' key: '{}'", ticket.session(), ticket.key())));
  }
  // In the game "s".
  OutboxPtr StartMatch(const std::string& fields, Identity who = {}) {
    return Start(&LobbyHandler::JoinOrCreate, "session: 's' " + fields, std::move(who));
  }
  Answer<v1::Ticket> Match(const std::string& fields = "", Identity who = {}) {
    return Drain<v1::Ticket>(*StartMatch(fields, std::move(who)));
  }
  std::vector<std::string> List(const std::string& fields = "", Identity who = {}) {
    const auto response =
        Drain<v1::ListSessionsResponse>(*Start(&SessionsHandler::ListSessions, fields, std::move(who)))
            .last();
    std::vector<std::string> names;
    for (const v1::SessionInfo& info : response.sessions()) names.push_back(info.name());
    return names;
  }
  Stream Follow(const std::string& fields = "", Identity who = {}, const std::string& name = "s") {
    Stream stream{std::make_shared<Outbox>(std::move(who))};
    auto request = FromText<v1::FollowRequest>("session: '" + name + "' " + fields);
    if (request.credits() == 0) request.set_credits(1'000'000);
    stream.outbox->Guard([&] { stream.uplink = host.streams.Follow(request, stream.outbox); });
    return stream;
  }
  Stream Play(const v1::Ticket& ticket, const std::string& fields = "") {
    return Follow("key: '" + ticket.key() + "' " + fields, {}, ticket.session());
  }
  Answer<v1::ApplyResponse> Command(const std::string& command) {
    return Apply("commands { " + command + " }");
  }
  std::int64_t Count(int counter = 0, const std::string& name = "s") {
    return Describe(name).standing().counters(counter).value();
  }
};

}  // namespace carom::server
