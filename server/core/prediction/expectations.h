// What a player knows will be done to the world: its own inputs, and what the script has announced.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "server/core/prediction/records.h"

namespace carom::prediction {

struct Input {
  std::uint64_t sequence = 0;
  physics::Tick tick = 0;  // One that has passed stands for the next.
  Intent intent;

  bool operator==(const Input&) const = default;
};

struct Expectations {
  SeatRights rights;
  std::vector<TimedChange> announced;
  std::vector<Input> inputs;  // With the ticks at which the server will apply them.

  // Sets `inputs` as the server's queue would take those sent, from the world's tick on: in order, and each
  // when its rate allows.
  void Schedule(std::span<const Input> sent, const physics::World& world);
  // Makes the changes that are due at the world's tick, and returns them as records.
  std::string ApplyDue(physics::World& world) const;
};

}  // namespace carom::prediction
