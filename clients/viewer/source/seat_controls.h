// Plays a seat with the pointer and the keys.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "clients/viewer/model/bindings.h"
#include "clients/viewer/model/player_input.h"
#include "clients/viewer/source/live_source.h"

namespace carom::viewer {

// Make one for each ticket.
class SeatControls {
 public:
  // Call it once a frame. The source must have a seat.
  void Update(const Gestures& gestures, const GestureReader& reader, LiveSource& source,
              const RenderScene& scene, const Camera& camera, const Viewport& viewport);

  // The shot of the pull that is under way.
  [[nodiscard]] const std::optional<Shot>& aim() const { return aim_; }
  [[nodiscard]] const BindingState& bindings() const { return bindings_; }
  // See PlayerInput::spin. Nothing unless the seat can strike off centre now.
  [[nodiscard]] std::optional<glm::dvec2> spin() const {
    return offers_spin_ ? std::optional(spin_) : std::nullopt;
  }
  // Why the server refused something in the last few seconds, or empty.
  [[nodiscard]] std::string refusal() const;
  // Whether the player has yet to try the controls, or has only just begun to.
  [[nodiscard]] bool needs_help() const;

 private:
  using Clock = std::chrono::steady_clock;

  void UsePointer(const Gestures& gestures, const GestureReader& reader, const PlayerInput& input,
                  client::Player& player);
  void UseBindings(const Gestures& gestures, LiveSource& source, const Camera& camera);
  void OnBinding(int index, LiveSource& source);
  void RepeatHeld(LiveSource& source);
  void Send(const v1::Intent& intent, client::Player& player);
  void ReadAcks(LiveSource& source);

  BindingState bindings_;
  std::set<int> in_force_;  // The bindings whose press has been sent, and whose release has not.
  std::set<int> usable_;    // The bindings whose right could be used in the frame before.
  std::uint64_t keyframes_ = 0;
  bool has_steered_ = false;
  glm::dvec2 spin_{0};
  bool offers_spin_ = false;
  std::optional<Shot> aim_;
  std::set<std::uint64_t> unanswered_;  // Sequence numbers.
  std::string refusal_;
  Clock::time_point refused_at_;
  std::optional<Clock::time_point> first_acted_at_;
};

}  // namespace carom::viewer
