// Clouds and emitters: many particles from one description and a seed.
#pragma once

#include "server/physics/world_state.h"

namespace carom::physics {

// Returns the first of the new ids.
ParticleId SpawnCloud(WorldState& world, const ParticleSpec& spec, const Cloud& cloud);

// Spawns what each emitter owes by the end of the present tick.
// Returns how many particles there was no room for.
[[nodiscard]] std::uint64_t Emit(WorldState& world);

[[nodiscard]] bool IsExhausted(const PlacedEmitter& placed);

}  // namespace carom::physics
