// What happens when two groups meet.
#pragma once

#include <algorithm>
#include <bitset>
#include <span>
#include <vector>

#include "server/core/physics/model/types.h"

namespace carom::physics {

using GroupSet = std::bitset<kMaxGroups + 1>;  // The last bit is no group's.

class PairRules {
 public:
  void Set(Group first, Group second, const PairRule& rule) {
    const std::size_t index = IndexOf(first, second);
    if (index >= rules_.size()) rules_.resize(index + 1);
    rules_[index] = rule;
    const bool meets = rule.response != Response::kPass;
    const std::size_t rows = std::size_t{2} + std::max(first, second);
    if (meets && rows > met_.size()) return;
    met_.resize(std::max(met_.size(), rows), kAll);
    met_[first][second] = met_[second][first] = meets;
  }

  // The groups that this one does not pass through.
  [[nodiscard]] const GroupSet& MetBy(Group group) const { return group < met_.size() ? met_[group] : kAll; }
  // MetBy for the first groups. If there are any, the last of them meets all.
  [[nodiscard]] std::span<const GroupSet> met() const { return met_; }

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
  static inline const GroupSet kAll = GroupSet().set();

  // The rules form a triangular matrix, so that a few groups need only a few rules.
  static std::size_t IndexOf(Group first, Group second) {
    const std::size_t high = std::max(first, second);
    return high * (high + 1) / 2 + std::min(first, second);
  }

  std::vector<PairRule> rules_;
  std::vector<GroupSet> met_;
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
