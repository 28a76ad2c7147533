// The checks on a scene's looks that need only the request. Each throws a StatusError that names the field.
#pragma once

#include <cstddef>
#include <functional>

#include "carom/v1/scene.pb.h"
#include "server/core/validation/checker.h"

namespace carom {

inline constexpr std::size_t kMaxBallLooks = 256;
inline constexpr std::size_t kMaxModels = 256;
inline constexpr std::size_t kMaxSounds = 64;
// Of one scene's different assets together. Every viewer fetches them all.
inline constexpr std::size_t kMaxSceneAssetBytes = std::size_t{64} << 20;

void ValidateLooks(const v1::Scene& scene);

// Visits each asset that the looks name, with a checker that stands at it.
void ForEachAsset(const v1::Looks& looks, const std::function<void(const v1::Asset&, const Checker&)>& visit);

}  // namespace carom
