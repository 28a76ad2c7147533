// One session's live stream, turned into what the viewer draws and reports.
#pragma once

#include <chrono>

#include "clients/cpp/player.h"
#include "clients/viewer/source/render_state.h"

namespace carom::viewer {

// Averages over the last second or so.
struct Traffic {
  double bytes_per_second = 0;
  double frames_per_second = 0;
};

class LiveSource : public RenderState {
 public:
  // Waits for the session for as long as it does not exist.
  LiveSource(const client::Connection& connection, std::string session);
  // Holds the ticket's place, and ends with it. It goes along if the lobby moves the player to another match.
  LiveSource(const client::Connection& connection, const v1::Ticket& ticket);

  // Moves on to the instant that should be drawn now. Trails keep `trail_seconds` of simulated time.
  void Update(double trail_seconds);

  [[nodiscard]] const std::string& session() const { return session_; }
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }

  // Null without a ticket.
  [[nodiscard]] client::Player* player() { return player_ ? &*player_ : nullptr; }
  // Of the session that is shown. Empty without one.
  [[nodiscard]] const v1::Ticket& ticket() const { return ticket_; }
  // Null without a seat, and before the first frame.
  [[nodiscard]] const v1::Seat* seat() const;
  // Known only with a ticket, and once it has been measured.
  [[nodiscard]] std::optional<std::chrono::duration<double>> round_trip() const;

 private:
  using Clock = std::chrono::steady_clock;

  void MeasureTraffic();

  std::string session_;
  v1::Ticket ticket_;
  // Exactly one of the follower and the player exists.
  std::optional<client::Follower> follower_;
  std::optional<client::Player> player_;
  Traffic traffic_;
  client::FollowStatus measured_;
  Clock::time_point measured_at_ = Clock::now();
};

}  // namespace carom::viewer
