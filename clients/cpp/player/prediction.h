// Where a seat's colliders will be, once the server has applied the moves that are on their way. It needs no
// physics, and so serves in a session of any size.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "carom/v1/command.pb.h"
#include "clients/cpp/replica/collider_tracks.h"
#include "clients/cpp/replica/motion.h"

namespace carom::client {

// Starts from the latest frame and replays the moves by the server's own rule, so it is exact unless a move
// is late or refused. A part, or a collider that oscillates or has a pivot, is not predicted.
class Prediction {
 public:
  explicit Prediction(std::string seat) : seat_(std::move(seat)) {}

  // Restart and Observe work as ColliderTracks::Restart and Apply do. Each forgets the expected moves.
  void Restart(double tick_rate);
  void Observe(std::uint64_t tick, const std::shared_ptr<const v1::Setting>& setting,
               std::span<const v1::ColliderMotion> motions);
  // Call it in order for each move that has no ack yet. A move whose tick has passed is assumed to apply
  // next.
  void Expect(std::uint64_t tick, const v1::MoveIntent& move);

  // Whether the move would send its collider where it is going to stop anyway.
  [[nodiscard]] bool IsRedundant(const v1::MoveIntent& move) const;
  [[nodiscard]] bool has_colliders() const { return !owned_.empty(); }
  [[nodiscard]] bool IsOwn(std::uint32_t id) const;

  // The seat's colliders and all that move or have moved, in the order of their ids.
  void Sample(double tick, std::vector<MovingCollider>& colliders) const;

 private:
  struct Owned {
    v1::Control control;
    MovingCollider placed;
    std::vector<MotionSegment> segments;  // One for each move.
  };

  void ReadSeat(const v1::Setting& setting);
  // The index in `owned_` of the move's collider, or the size of `owned_` if the seat has no such collider.
  [[nodiscard]] std::size_t IndexOf(const v1::MoveIntent& move) const;
  // `tick` must not be before the last move.
  [[nodiscard]] MovingCollider StateAt(const Owned& owned, double tick) const;

  std::string seat_;
  double tick_rate_ = 60;
  double last_move_ = 0;  // No move is applied before this tick.
  ColliderTracks tracks_;
  std::string first_name_;
  std::vector<Owned> owned_;
};

}  // namespace carom::client
