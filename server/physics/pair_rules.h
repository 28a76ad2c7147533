// What happens when two groups meet.
#pragma once

#include <algorithm>
#include <vector>

#include "server/physics/types.h"

namespace carom::physics {

class PairRules {
 public:
  void Set(Group first, Group second, const PairRule& rule) {
    const std::size_t index = IndexOf(first, second);
    if (index >= rules_.size()) rules_.resize(index + 1);
    rules_[index] = rule;
  }

  [[nodiscard]] const PairRule& Between(Group first, Group second) const {
    const std::size_t index = IndexOf(first, second);
    return index < rules_.size() ? rules_[index] : kBounce;
  }

  // Letting ungrouped particles pass each other is common, and must not take away an ungrouped floor.
  [[nodiscard]] const PairRule& AgainstCollider(Group particle, Group collider) const {
    const PairRule& rule = Between(particle, collider);
    const bool ungrouped = particle == kDefaultGroup && collider == kDefaultGroup;
    return ungrouped && rule.response == Response::kPass ? kBounce : rule;
  }

 private:
  static constexpr PairRule kBounce{};

  // Rows of a triangle, so that a few groups need only a few rules.
  static std::size_t IndexOf(Group first, Group second) {
    const std::size_t high = std::max(first, second);
    return high * (high + 1) / 2 + std::min(first, second);
  }

  std::vector<PairRule> rules_;
};

// The lower restitution counts, unless one side is a bumper.
[[nodiscard]] inline Material Combine(const Material& first, const Material& second) {
  const auto [lower, higher] = std::minmax(first.restitution, second.restitution);
  return {.restitution = higher > 1 ? higher : lower};
}

}  // namespace carom::physics
