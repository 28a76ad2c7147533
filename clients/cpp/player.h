// Plays a seat: sends intent, and shows its own colliders without waiting for the server.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "clients/cpp/follower.h"

namespace carom::client {

struct PlayerOptions {
  // For the stream. Its key is the ticket's, and `movable` is as below.
  FollowOptions follow;
  // The most times a second that moves and steering are sent. All else goes at once.
  double input_rate = 60;
  // Shows a few particles where they will be when a move made now takes effect, so that hits look right. It
  // holds for a seat with colliders, in a session that Forecast covers.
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

  // As Follower::SampleForDisplay, but with the seat's colliders where the moves so far will take them, and
  // perhaps the particles too: see PlayerOptions::forecast. What the server corrects is blended in.
  void SampleForDisplay(Snapshot& snapshot);
  // The best guess at the instant when a move made now takes effect, with nothing blended. For bots.
  void SampleAhead(Snapshot& snapshot) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace carom::client
