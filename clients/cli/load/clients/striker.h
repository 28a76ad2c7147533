// A player who takes turns: it thinks, and then strikes a ball.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "clients/cli/load/clients/client.h"
#include "proto/codec/decoder.h"

namespace carom::cli::load {

// It uses its seat's first right to strike, in a random direction, once that right is on and no ball moves.
class Striker : public Client {
 public:
  // `think_seconds` is the mean time from the start of its turn to its strike.
  Striker(const v1::Ticket& ticket, double rate, double think_seconds, std::size_t index, Timings& timings);

  void OnWake(TimePoint now, Transport& transport) override;

 private:
  void OnMessage(const v1::Frame& message, TimePoint now, Transport& transport) override;
  void OnBreak() override { is_thinking_ = false; }
  void FindRight(const v1::Setting& setting);
  void NoteBalls(const v1::Frame& message);
  [[nodiscard]] bool MayStrike() const;

  std::string seat_;
  double think_seconds_;
  v1::StrikeRight right_;
  bool is_right_on_ = true;
  bool is_thinking_ = false;
  bool has_thought_ = false;

  codec::Changes changes_;
  std::vector<std::string> groups_;
  std::map<std::uint32_t, std::uint64_t> targets_;  // By slot, the id of each ball that it may strike.
  std::set<std::uint32_t> moving_;
};

}  // namespace carom::cli::load
