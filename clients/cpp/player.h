// Plays a seat: sends intent, and shows what it does without waiting for the server.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "clients/cpp/follower.h"
#include "clients/cpp/preview.h"

namespace carom::client {

struct PlayerOptions {
  // For the stream. Its key is the ticket's, and `movable` is as below.
  FollowOptions follow{.window = 64};
  // The most times a second that moves and steering are sent. All else goes at once.
  double input_rate = 60;
  // Predicts the whole session with the server's own physics, from the first sample or preview on. Without
  // it, only the seat's colliders are predicted.
  bool forecast = true;
  // Lets the lobby move the player, while its match waits, to another that waits too.
  bool movable = true;
};

struct PlayerStatus {
  std::chrono::duration<double> round_trip{0};  // Zero until it has been measured.
  // Totals since the player was made.
  std::uint64_t sent = 0;
  std::uint64_t acknowledged = 0;
  std::uint64_t late = 0;
  std::uint64_t refused = 0;

  // Whether the latest sample came from the physics: see PlayerOptions::forecast.
  bool predicting = false;
  // The longest jump that SampleForDisplay has last had to hide, in metres. Zero unless it is predicting.
  double correction = 0;
  // Totals: how often the physics ran again from the server's state, failed to give the server's bits, and
  // was too much for this machine. After either of the last two it pauses for a while.
  std::uint64_t rollbacks = 0;
  std::uint64_t mismatches = 0;
  std::uint64_t overloads = 0;
};

// Keeps its place through broken connections. Its methods are safe on any thread, never throw Error and never
// wait for the network.
class Player {
 public:
  // Takes a ticket from Connection::Join or JoinOrCreate.
  Player(const Connection& connection, const v1::Ticket& ticket, const PlayerOptions& options = {});
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  // Drops out, which leaves the place held for the grace period. Connection::Leave gives it up.
  ~Player();

  // The present place. It is another once the lobby has moved the player, perhaps with another seat, so ask
  // again for Connection::Ready and Leave. A reference to an earlier one stays valid.
  [[nodiscard]] const v1::Ticket& ticket() const;
  [[nodiscard]] Follower& follower();
  [[nodiscard]] PlayerStatus status() const;

  // Call it as often as you like: only the latest for each collider is sent, once the clock runs and the
  // right is on, and if it changes anything. Leave `seconds` out.
  void Move(const v1::MoveIntent& move);
  // Keeps a `steer` or a `drive` in force until the next for its group or collider. It is sent once the clock
  // runs and the right is on, and again after a reset, a reconnection or a time without the right. Call it as
  // often as you like. Any other intent is ignored.
  void Hold(const v1::Intent& intent);
  // Sends any intent exactly once, such as a spawn, a strike, a placing or a message. Returns its sequence
  // number.
  std::uint64_t Send(const v1::Intent& intent);
  // The acks since the last call, in order; the latest 1,024 at most.
  [[nodiscard]] std::vector<v1::InputAck> TakeAcks();

  // What to draw: all of the session at one instant, late enough to show every input so far. What the server
  // corrects is blended in. When it is not predicting, this is Follower::SampleForDisplay with the seat's
  // colliders where the moves so far will take them.
  void SampleForDisplay(Snapshot& snapshot);
  // The best guess at the instant when a move made now takes effect, with nothing blended. For bots.
  void SampleAhead(Snapshot& snapshot) const;
  // Plays out the strike as if it were sent now. Returns nothing when it is not predicting. It works for
  // about `limit` at most, and the next call with the same strike goes on from there.
  [[nodiscard]] std::optional<Preview> PreviewStrike(
      const v1::StrikeIntent& strike, std::chrono::duration<double> limit = std::chrono::hours(1));

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace carom::client
