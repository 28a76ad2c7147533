// A player's side of the stream: which inputs go when, and what is expected of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "clients/cpp/input_clock.h"
#include "clients/cpp/playback_clock.h"
#include "clients/cpp/player.h"
#include "clients/cpp/player/held_intents.h"
#include "clients/cpp/player/prediction.h"
#include "clients/cpp/replica/assembled_frame.h"

namespace carom::client {

// As many inputs as the server lets wait. Past that, Send is refused at once.
inline constexpr std::size_t kMaxUnackedInputs = 256;
inline constexpr std::size_t kMaxQueuedAcks = 1024;

// It reads no clock and takes no lock. Player and InputSource document its methods.
class InputQueue {
 public:
  using Time = InputClock::Time;

  // Inputs are numbered from `first_sequence` on.
  InputQueue(const std::string& seat, double input_rate, std::uint64_t first_sequence);

  void Move(const v1::MoveIntent& move);
  void Hold(const v1::Intent& intent, Time now);
  std::uint64_t Send(const v1::Intent& intent, Time now);
  [[nodiscard]] std::vector<v1::InputAck> TakeAcks();
  [[nodiscard]] PlayerStatus status() const;

  void Observe(const AssembledFrame& frame, double tick_rate, const Pace& pace, Time now);
  void OnDisconnect();
  // The player has been moved to another match. What was meant for the one before is dropped.
  void ChangeSeat(const std::string& seat);
  [[nodiscard]] Time NextSendTime() const;
  void FillRequest(v1::FollowRequest& request, Time now);

  // The tick, with its fraction, from which an input made now can take effect.
  [[nodiscard]] double TickAhead(Time now) const;
  // The inputs that have no ack, and then those that wait to be sent, with the ticks that they will get.
  [[nodiscard]] std::vector<v1::Input> Outstanding(Time now) const;
  [[nodiscard]] const Pace& pace() const { return pace_; }
  [[nodiscard]] const Prediction& prediction() const { return prediction_; }

 private:
  [[nodiscard]] bool IsRunning() const { return live_ && !pace_.paused; }
  [[nodiscard]] bool CanMove() const;
  [[nodiscard]] bool CanSteer() const;
  [[nodiscard]] bool CanDrive() const;
  void ReadRights(const v1::Standing& standing);
  void RecoverFromRestart(double clock_before, Time now);
  void Synchronise(const AssembledFrame& frame, const Pace& pace, Time now);
  void OnAck(const v1::InputAck& ack);
  void QueueAck(const v1::InputAck& ack);
  void Refuse(std::uint64_t sequence, const std::string& error, const std::string& reason);
  void QueueHeld(HeldIntents& held, Time now);
  [[nodiscard]] double MoveStride() const;
  [[nodiscard]] std::vector<v1::Intent> DueMoves() const;
  void QueueMoves(Time now);

  std::string seat_;
  const double input_rate_;
  const std::uint64_t first_sequence_;
  std::uint64_t next_sequence_;
  std::uint64_t last_acked_ = 0;  // The highest sequence that has an ack.

  bool live_ = false;
  // As in the latest standing.
  bool round_over_ = false;
  bool may_move_ = true;
  bool may_steer_ = true;
  double tick_rate_ = 60;
  double time_scale_ = 1;
  Pace pace_{.paused = true};
  std::uint64_t epoch_ = 0;
  std::uint64_t latest_ = 0;
  InputClock clock_;
  Prediction prediction_;

  std::vector<v1::MoveIntent> pending_moves_;  // Each collider's latest unsent move, oldest first.
  std::vector<v1::MoveIntent> latest_moves_;   // Each collider's latest move, sent or not.
  HeldIntents steering_;
  HeldIntents drives_;
  std::deque<v1::Input> unacked_;
  std::size_t unsent_ = 0;  // How many at the end of `unacked_` have not been sent on this stream.
  std::uint64_t sent_up_to_ = 0;
  std::deque<v1::InputAck> acks_;
  PlayerStatus status_;
  Time next_move_;
  Time next_steer_;
  Time last_inputs_;
  Time last_ping_;
};

}  // namespace carom::client
