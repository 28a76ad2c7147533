// For objects that span several cache lines.
#pragma once

#include <cstddef>

#include "server/physics/fetch.h"

namespace carom::physics {

inline constexpr std::size_t kCacheLine = 64;

template <class Object>
void FetchAll(const Object& object) {
  const auto* bytes = reinterpret_cast<const char*>(&object);
  for (std::size_t offset = 0; offset < sizeof(Object); offset += kCacheLine) Fetch(bytes + offset);
  if constexpr (alignof(Object) < kCacheLine) Fetch(bytes + sizeof(Object) - 1);
}

}  // namespace carom::physics
