// Turns what a seat wants into what its rights allow.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/core/commands/plan_draft.h"

namespace carom {

// After the field's path, a refusal that a player can meet is in words for that player.
v1::CommandResult PlanAct(PlanDraft& draft, const v1::Act& act, const Checker& checker);

// What PlanAct would now hold the acts of the seat with this index to, for its player's prediction.
[[nodiscard]] prediction::SeatRights RightsOf(int index, const Game& game, const Catalog& catalog,
                                              double tick_rate);

// Works out ahead of a tick when the rates of a seat's rights will let it act.
class RateForecast {
 public:
  // The seat must exist. The arguments must not change while this is in use.
  RateForecast(const std::string& seat, const Game& game, const Catalog& catalog,
               const physics::World& world);

  // How many ticks the intent must wait. Zero counts it as done in this tick.
  [[nodiscard]] double Take(const v1::Intent& intent);

 private:
  const v1::Seat& seat_;
  const Catalog& catalog_;
  const physics::World& world_;
  std::vector<double> ready_at_;  // As in Round, for this seat's rights.
  std::optional<int> struck_;     // The right by which the seat strikes in this tick.
};

}  // namespace carom
