// What a scene says about play, and how a round of it stands.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "carom/v1/state.pb.h"
#include "server/core/base/seconds.h"
#include "server/core/physics/model/types.h"

namespace carom {

// Labels or metadata.
using Entries = std::map<std::string, std::string>;

// What commands have changed of the seats, and of what everyone is shown.
struct Display {
  v1::SetDisplay all;
  std::vector<v1::ChangeSeat> seats;  // In the scene's order, with every one of their rights set.
};

// All that commands change of a game.
struct Round {
  // Whether both rounds give the same v1::Standing.
  [[nodiscard]] bool StandsAs(const Round& other) const {
    return std::tie(counters, over, winner, restart_at, display) ==
           std::tie(other.counters, other.over, other.winner, other.restart_at, other.display);
  }

  std::vector<std::int64_t> counters;  // In the scene's order.
  bool over = false;
  std::string winner;
  std::optional<physics::Tick> restart_at;
  // The tick from which each right may be used again, with a fraction so that any rate is kept exactly.
  std::vector<double> ready_at;
  // Never null in a game's round. A change replaces it, since each plan copies the round.
  std::shared_ptr<const Display> display;
  bool in_motion = false;  // A ball has moved or been struck since the latest REST event.
};

// Immutable, and so safe on any thread.
class Game {
 public:
  // The scene must have passed ValidateGame.
  explicit Game(const v1::Scene& scene);

  // Only the scene's metadata, seats, counters, rules, script and lobby.
  [[nodiscard]] const v1::Scene& parts() const { return parts_; }
  [[nodiscard]] const auto& seats() const { return parts_.seats(); }
  [[nodiscard]] const auto& rules() const { return parts_.rules(); }
  [[nodiscard]] const v1::Admission& lobby() const { return parts_.lobby(); }
  [[nodiscard]] Seconds grace() const;
  [[nodiscard]] Seconds match_idle_timeout() const;
  // Whether a seat may steer or drive a motor, which must end when its player goes.
  [[nodiscard]] bool has_held_intents() const { return has_held_intents_; }
  // What its seats add to the Setting.
  [[nodiscard]] std::size_t setting_bytes() const { return setting_bytes_; }

  [[nodiscard]] std::optional<int> FindSeat(const std::string& name) const;
  [[nodiscard]] std::optional<int> FindCounter(const std::string& name) const;
  // Where the seat's rights start in Round::ready_at: to spawn, to strike, and to send messages.
  [[nodiscard]] int FirstRightOf(int seat) const { return first_rights_[seat]; }
  // The scene's first particle of a group, or null.
  [[nodiscard]] const v1::Spawn* ModelOf(const std::string& group) const;
  // The first rule that a counter with this value sets off, or null.
  [[nodiscard]] const v1::Rule* RuleReachedBy(int counter, std::int64_t value) const;

  [[nodiscard]] Round FirstRound() const;
  [[nodiscard]] v1::Standing Describe(const Round& round) const;

 private:
  v1::Scene parts_;
  std::vector<int> first_rights_{0};  // For each seat, and then the total.
  std::map<std::string, v1::Spawn> models_;
  std::size_t setting_bytes_ = 0;
  bool has_held_intents_ = false;
  std::shared_ptr<const Display> first_display_;
};

// Stops at the limit of a counter.
[[nodiscard]] std::int64_t AddToCount(std::int64_t count, std::int64_t amount);

// Rounds up.
[[nodiscard]] physics::Tick TicksIn(double seconds, double tick_rate);

}  // namespace carom
