#include "server/core/prediction/expectations.h"

#include <algorithm>
#include <map>

namespace carom::prediction {

void Expectations::Schedule(std::span<const Input> sent, const physics::World& world) {
  inputs.clear();
  std::map<const Rate*, double> ready_at;
  physics::Tick tick = world.tick();
  for (const Input& input : sent) {
    tick = std::max(tick, input.tick);
    if (const Rate* rate = RateOf(input.intent, rights, world)) {
      double& ready = ready_at.try_emplace(rate, rate->ready_at).first->second;
      const double wait = std::max(FirstTickFrom(ready) - static_cast<double>(tick), 0.0);
      const auto waited = static_cast<double>(tick - std::max(input.tick, world.tick()));
      if (wait > 0 && !(waited + wait <= kMaxInputHoldSeconds * world.tick_rate())) continue;
      tick += static_cast<physics::Tick>(wait);
      ready = std::max(ready, static_cast<double>(tick)) + rate->ticks_apart;
    }
    inputs.push_back({input.sequence, tick, input.intent});
  }
}

std::string Expectations::ApplyDue(physics::World& world) const {
  std::string records;
  const auto apply = [&](const physics::Change& change) {
    Apply(change, world);
    AppendRecord(change, records);
  };
  for (const auto& [tick, change] : announced) {
    if (tick == world.tick() && CanApply(change, world)) apply(change);
  }
  for (const Input& input : inputs) {
    if (input.tick != world.tick()) continue;
    if (const std::optional<physics::Change> change = ChangeFor(input.intent, rights, world)) apply(*change);
  }
  return records;
}

}  // namespace carom::prediction
