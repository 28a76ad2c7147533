// What happens when two groups meet.
#pragma once

#include <algorithm>
#include <vector>

#include "server/core/physics/model/types.h"

namespace carom::physics {

class PairRules {
 public:
  void Set(Group first, Group second, const PairRule& rule) {
    const std::size_t index = IndexOf(first, second);
    if (index >= rules_.size()) rules_.resize(index + 1);
    rules_[index] = rule;
    has_passes_ = has_passes_ || rule.response == Response::kPass;
  }

  // If false, no pair of groups passes through each other.
  [[nodiscard]] bool has_passes() const { return has_passes_; }

  // If false, all rules between this group and lower ones, and those of every higher group, are the default.
  [[nodiscard]] bool Reaches(Group group) const { return IndexOf(group, 0) < rules_.size(); }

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

  // The rules form a triangular matrix, so that a few groups need only a few rules.
  static std::size_t IndexOf(Group first, Group second) {
    const std::size_t high = std::max(first, second);
    return high * (high + 1) / 2 + std::min(first, second);
  }

  std::vector<PairRule> rules_;
  bool has_passes_ = false;
};

// The lower restitution counts, unless one side is a bumper. Of each other coefficient, the higher counts.
[[nodiscard]] inline Material Combine(const Material& first, const Material& second) {
  const auto [lower, higher] = std::minmax(first.restitution, second.restitution);
  return {.restitution = higher > 1 ? higher : lower,
          .friction = std::max(first.friction, second.friction),
          .rolling_resistance = std::max(first.rolling_resistance, second.rolling_resistance),
          .spinning_resistance = std::max(first.spinning_resistance, second.spinning_resistance),
          .diffuse = std::max(first.diffuse, second.diffuse),
          .tangential_restitution = std::max(first.tangential_restitution, second.tangential_restitution),
          .kick = std::max(first.kick, second.kick),
          .temperature = std::max(first.temperature, second.temperature)};
}

[[nodiscard]] inline Material MaterialOf(const PairRule& rule, const Material& first,
                                         const Material& second) {
  return rule.material ? *rule.material : Combine(first, second);
}

}  // namespace carom::physics
