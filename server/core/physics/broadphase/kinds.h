// Which bounds of a grid can meet which.
#pragma once

#include <cstdint>
#include <span>

#include "server/core/physics/colliders/pair_rules.h"

namespace carom::physics {

using BoundKind = std::uint16_t;

// The bounds that one search wants: by default, all.
struct KindFilter {
  [[nodiscard]] bool AdmitsKind(BoundKind kind) const { return met == nullptr || (*met)[kind]; }
  [[nodiscard]] bool Admits(std::uint32_t index) const { return met == nullptr || (*met)[kinds[index]]; }

  const GroupSet* met = nullptr;
  const BoundKind* kinds = nullptr;
};

struct BoundKinds {
  [[nodiscard]] KindFilter MetBy(std::uint32_t index) const {
    return of_bound.empty() ? KindFilter{} : KindFilter{&met[of_bound[index]], of_bound.data()};
  }

  std::span<const BoundKind> of_bound;  // If it is empty, all meet.
  std::span<const GroupSet> met;        // By kind. It is symmetric.
};

}  // namespace carom::physics
