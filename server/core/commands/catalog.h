// What a simulation knows beyond its world: names, and its parts as clients described them.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "carom/v1/scene.pb.h"
#include "server/core/commands/game.h"
#include "server/core/commands/overlay.h"
#include "server/core/commands/script_slot.h"
#include "server/core/physics/model/types.h"
#include "server/core/validation/convert.h"

namespace carom {

// The lower group comes first.
using GroupPair = std::pair<physics::Group, physics::Group>;

struct Parameters {
  void SetPrecision(double metres) {
    precision = metres;
    is_precision_set = true;
  }
  // Makes a precision that nobody has set fine enough for balls of this radius. It falls by powers of ten,
  // since each change sends every particle again.
  void FitPrecisionTo(double radius) {
    if (is_precision_set) return;
    constexpr std::array<std::pair<double, double>, 3> kPrecisionBelowRadius{
        {{1e-2, 1e-4}, {1e-3, 1e-5}, {1e-4, 1e-6}}};
    for (const auto& [below, finer] : kPrecisionBelowRadius) {
      if (radius < below) precision = std::min(precision, finer);
    }
  }

  physics::Environment environment;
  double precision = kDefaultPrecision;
  bool is_precision_set = false;

  bool operator==(const Parameters&) const = default;
};

struct Catalog {
  // An empty list selects every group. An unknown name selects none.
  [[nodiscard]] std::bitset<physics::kMaxGroups> GroupsNamed(const auto& names) const {
    std::bitset<physics::kMaxGroups> named;
    if (names.empty()) return named.set();
    for (const std::string& name : names) {
      if (const auto known = groups.find(GroupName(name)); known != groups.end()) named.set(known->second);
    }
    return named;
  }

  Parameters parameters;
  // Numbered in the order of their first use, after the default one, and kept until a reset.
  std::map<std::string, physics::Group> groups{{std::string(kDefaultGroupName), physics::kDefaultGroup}};
  std::map<std::uint32_t, v1::Collider> colliders;
  std::map<std::string, std::uint32_t> collider_names;
  std::map<std::uint32_t, v1::Emitter> emitters;
  std::map<std::string, std::uint32_t> emitter_names;
  std::map<GroupPair, v1::Pair> pairs;
  // The sum of SettingBytes over the colliders, emitters and pairs.
  std::size_t setting_bytes = 0;
  Round round;
  Entries metadata;
  ScriptSlot script;
};

// The most that a part adds to a message with the Setting: for a collider, its motion and count too.
[[nodiscard]] inline std::size_t SettingBytes(const v1::Collider& part) { return part.ByteSizeLong() + 176; }
[[nodiscard]] inline std::size_t SettingBytes(const v1::Emitter& part) { return part.ByteSizeLong() + 12; }
[[nodiscard]] inline std::size_t SettingBytes(const v1::Pair& part) { return part.ByteSizeLong() + 3; }

// A catalog as a batch would leave it.
struct CatalogDraft {
  explicit CatalogDraft(const Catalog& base)
      : parameters(base.parameters),
        groups(base.groups),
        colliders(base.colliders),
        collider_names(base.collider_names),
        emitters(base.emitters),
        emitter_names(base.emitter_names),
        pairs(base.pairs),
        setting_bytes(base.setting_bytes),
        round(base.round),
        metadata(base.metadata),
        script(base.script) {}

  // Leaves the round, the metadata and the script.
  void Clear() {
    parameters = {};
    groups.Clear();
    groups.Set(std::string(kDefaultGroupName), physics::kDefaultGroup);
    colliders.Clear();
    collider_names.Clear();
    emitters.Clear();
    emitter_names.Clear();
    pairs.Clear();
    setting_bytes = 0;
  }

  void Commit(Catalog& base) && {
    base.parameters = parameters;
    std::move(groups).Commit(base.groups);
    std::move(colliders).Commit(base.colliders);
    std::move(collider_names).Commit(base.collider_names);
    std::move(emitters).Commit(base.emitters);
    std::move(emitter_names).Commit(base.emitter_names);
    std::move(pairs).Commit(base.pairs);
    base.setting_bytes = setting_bytes;
    base.round = std::move(round);
    std::move(metadata).Commit(base.metadata);
    base.script = std::move(script);
  }

  Parameters parameters;
  Overlay<std::string, physics::Group> groups;
  Overlay<std::uint32_t, v1::Collider> colliders;
  Overlay<std::string, std::uint32_t> collider_names;
  Overlay<std::uint32_t, v1::Emitter> emitters;
  Overlay<std::string, std::uint32_t> emitter_names;
  Overlay<GroupPair, v1::Pair> pairs;
  std::size_t setting_bytes;
  Round round;
  Overlay<std::string, std::string> metadata;
  ScriptSlot script;
};

}  // namespace carom
