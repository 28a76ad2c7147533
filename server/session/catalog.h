// What a session knows beyond the simulation: names, and its parts as clients described them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "carom/v1/scene.pb.h"
#include "server/physics/types.h"
#include "server/session/convert.h"
#include "server/session/overlay.h"

namespace carom::session {

// The lower group comes first.
using GroupPair = std::pair<physics::Group, physics::Group>;

struct Parameters {
  physics::Environment environment;
  double precision = kDefaultPrecision;

  bool operator==(const Parameters&) const = default;
};

struct Catalog {
  Parameters parameters;
  // Numbered in the order of their first use, after the default one, and kept until a reset.
  std::map<std::string, physics::Group> groups{{std::string(kDefaultGroupName), physics::kDefaultGroup}};
  std::map<std::uint32_t, v1::Collider> colliders;
  std::map<std::string, std::uint32_t> collider_names;
  std::map<GroupPair, v1::Pair> pairs;
};

// A catalog as a batch would leave it.
struct CatalogDraft {
  explicit CatalogDraft(const Catalog& base)
      : parameters(base.parameters),
        groups(base.groups),
        colliders(base.colliders),
        collider_names(base.collider_names),
        pairs(base.pairs) {}

  void Clear() {
    parameters = {};
    groups.Clear();
    groups.Set(std::string(kDefaultGroupName), physics::kDefaultGroup);
    colliders.Clear();
    collider_names.Clear();
    pairs.Clear();
  }

  void Commit(Catalog& base) && {
    base.parameters = parameters;
    std::move(groups).Commit(base.groups);
    std::move(colliders).Commit(base.colliders);
    std::move(collider_names).Commit(base.collider_names);
    std::move(pairs).Commit(base.pairs);
  }

  Parameters parameters;
  Overlay<std::string, physics::Group> groups;
  Overlay<std::uint32_t, v1::Collider> colliders;
  Overlay<std::string, std::uint32_t> collider_names;
  Overlay<GroupPair, v1::Pair> pairs;
};

}  // namespace carom::session
