// The names in a scene, for the checks on what refers to them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "server/core/validation/convert.h"

namespace carom {

using Names = std::set<std::string>;

// What a scene's rules and seats may refer to. A name that is in none is taken for a typing error.
struct Known {
  explicit Known(const v1::Scene& scene) : has_script(!scene.script().source().empty()) {
    for (const v1::Collider& collider : scene.colliders()) {
      colliders.emplace(collider.name(), &collider);
      groups.insert(GroupName(collider.group()));
    }
    for (const v1::Spawn& spawn : scene.particles()) groups.insert(GroupName(spawn.group()));
    for (const v1::Emitter& emitter : scene.emitters()) groups.insert(GroupName(emitter.particle().group()));
    for (const v1::Pair& pair : scene.pairs()) groups.insert(pair.groups().begin(), pair.groups().end());
    for (const v1::Seat& seat : scene.seats()) {
      for (const v1::SpawnRight& right : seat.spawns()) groups.insert(GroupName(right.particle().group()));
    }
    for (const v1::Counter& counter : scene.counters()) counters.emplace(counter.name(), counter.value());
  }

  const v1::Collider& Collider(std::string_view field, const std::string& name,
                               const Checker& checker) const {
    const auto found = colliders.find(name);
    if (name.empty() || found == colliders.end())
      checker.Refuse(field, "the scene has no collider named " + Quote(name));
    return *found->second;
  }

  void Group(std::string_view field, const std::string& name, const Checker& checker) const {
    checker.Name(field, name);
    // A script may bring any group.
    if (has_script || groups.contains(GroupName(name))) return;
    checker.Refuse(
        field, "the scene has no group " + Quote(name) + "; if only a command brings it, name it in pairs");
  }

  std::int64_t StartOfCounter(const std::string& name, const Checker& checker) const {
    const auto found = counters.find(name);
    if (found == counters.end())
      checker.Refuse("counter", Quote(name) + " is not among the scene's counters");
    return found->second;
  }

  bool has_script;
  std::map<std::string, const v1::Collider*> colliders;
  Names groups{std::string(kDefaultGroupName)};
  std::map<std::string, std::int64_t> counters;
};

inline void RequireUniqueName(std::string_view field, const std::string& name, Names& taken,
                              const Checker& checker) {
  checker.Name(field, name);
  if (name.empty()) checker.Refuse(field, "is needed");
  if (!taken.insert(name).second) checker.Refuse(field, Quote(name) + " is given twice");
}

}  // namespace carom
