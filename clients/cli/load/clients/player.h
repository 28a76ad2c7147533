// A player who lunges at the ball and falls back, with one move for each frame that it asks for.
#pragma once

#include "carom/v1/lobby.pb.h"
#include "clients/cli/load/clients/client.h"
#include "proto/codec/decoder.h"
#include "proto/codec/trajectory.h"

namespace carom::cli::load {

// It moves its seat's first collider, and takes for the ball whichever particle last changed course. The
// server holds the moves to the seat's region and speed.
class Player : public Client {
 public:
  Player(const v1::Ticket& ticket, double rate, std::size_t index, Timings& timings);

  void OnWake(TimePoint now, Transport& transport) override;

 private:
  void OnMessage(const v1::Frame& message, TimePoint now, Transport& transport) override;
  void FindHome(const v1::Setting& setting);
  [[nodiscard]] codec::Vec3 Aim(TimePoint now);

  std::string seat_;
  double interval_;
  TimePoint next_move_;
  TimePoint next_turn_;
  bool lunging_ = false;
  codec::Vec3 home_{0};

  codec::Changes changes_;
  codec::Rules rules_;
  std::optional<codec::Update> ball_;
  TimePoint ball_arrived_;
};

}  // namespace carom::cli::load
