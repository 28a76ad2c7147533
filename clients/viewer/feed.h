// One session's live stream, turned into what the viewer draws and reports.
#pragma once

#include <chrono>
#include <deque>

#include "clients/cpp/player.h"
#include "clients/viewer/contacts.h"
#include "clients/viewer/trails.h"

namespace carom::viewer {

// Averages over the last second or so.
struct Traffic {
  double bytes_per_second = 0;
  double frames_per_second = 0;
};

class Feed {
 public:
  // Waits for the session for as long as it does not exist.
  Feed(const client::Connection& connection, std::string session);
  // Holds the ticket's place, and ends with it.
  Feed(const client::Connection& connection, const v1::Ticket& ticket);

  // Moves on to the instant that should be drawn now. Trails keep `trail_seconds` of simulated time.
  void Update(double trail_seconds);

  [[nodiscard]] const std::string& session() const { return session_; }
  [[nodiscard]] const client::FollowStatus& status() const { return status_; }
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }
  [[nodiscard]] double time() const { return snapshot_.time; }
  [[nodiscard]] const std::vector<Ball>& balls() const { return balls_; }
  [[nodiscard]] const std::vector<client::MovingCollider>& colliders() const { return snapshot_.colliders; }
  // Whether any ball has been seen to spin in this epoch.
  [[nodiscard]] bool has_spin() const { return has_spin_; }
  [[nodiscard]] const Trails& trails() const { return trails_; }
  [[nodiscard]] const Contacts& contacts() const { return contacts_; }

  // Null without a ticket.
  [[nodiscard]] client::Player* player() { return player_ ? &*player_ : nullptr; }
  // Null without a seat, and before the first frame.
  [[nodiscard]] const v1::Seat* seat() const;
  // Known only with a ticket, and once it has been measured.
  [[nodiscard]] std::optional<std::chrono::duration<double>> round_trip() const;
  // Who else came and went in the last few seconds, from the oldest.
  [[nodiscard]] std::vector<std::string> notices() const;

  // The group of the particle at `index` in balls(), or empty if it is not known.
  [[nodiscard]] std::string GroupOf(std::size_t index) const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Notice {
    std::string text;
    Clock::time_point until;
  };

  void TakeEvent(const v1::Event& event);
  void MeasureTraffic();

  std::string session_;
  // One of these two.
  std::optional<client::Follower> follower_;
  std::optional<client::Player> player_;
  client::FollowStatus status_;
  client::Snapshot snapshot_;
  std::vector<Ball> balls_;
  bool has_spin_ = false;
  Trails trails_;
  Contacts contacts_;
  std::deque<Notice> notices_;
  Traffic traffic_;
  client::FollowStatus measured_;
  Clock::time_point measured_at_ = Clock::now();
};

}  // namespace carom::viewer
