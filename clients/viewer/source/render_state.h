// What the viewer draws of a session at one instant, whether that is live or recorded.
#pragma once

#include <chrono>
#include <deque>

#include "clients/cpp/follower.h"
#include "clients/viewer/model/contact_markers.h"
#include "clients/viewer/model/looks.h"
#include "clients/viewer/model/trails.h"

namespace carom::viewer {

class RenderState {
 public:
  [[nodiscard]] const client::FollowStatus& status() const { return status_; }
  [[nodiscard]] std::uint64_t tick() const { return static_cast<std::uint64_t>(snapshot_.tick); }
  [[nodiscard]] double time() const { return snapshot_.time; }
  [[nodiscard]] const std::vector<Ball>& balls() const { return balls_; }
  [[nodiscard]] const std::vector<client::MovingCollider>& colliders() const { return snapshot_.colliders; }
  // Whether any ball has been seen to spin in this epoch.
  [[nodiscard]] bool has_spin() const { return has_spin_; }
  [[nodiscard]] const Trails& trails() const { return trails_; }
  [[nodiscard]] const ContactMarkers& contacts() const { return contacts_; }
  // Who else came and went, and which batches failed, in the last few seconds, from the oldest.
  [[nodiscard]] std::vector<std::string> notices() const;

  // The group of the particle at `index` in balls(), or empty if it is not known.
  [[nodiscard]] std::string GroupOf(std::size_t index) const;

  // Tells of the art that cannot be shown, in notices and on standard error.
  void ReportProblems(const SceneLooks* looks);

 protected:
  // Leaves a mark for an impact or a pinch, and a notice for a member.
  void OnEvent(const v1::Event& event);
  void AddNotice(std::string text);
  // Call it once the snapshot has moved on. Trails keep `trail_seconds` of simulated time.
  void OnSnapshot(double trail_seconds);
  // Drops the trails, marks and notices, for a jump in time.
  void ClearHistory();

  client::FollowStatus status_;
  client::Snapshot snapshot_;

 private:
  struct Notice {
    std::string text;
    std::chrono::steady_clock::time_point until;
  };

  std::uint64_t epoch_ = 0;
  std::vector<Ball> balls_;
  bool has_spin_ = false;
  Trails trails_;
  ContactMarkers contacts_;
  std::deque<Notice> notices_;
};

}  // namespace carom::viewer
