// What a world holds, as the messages that clients and scripts are given.
#pragma once

#include <cstdint>

#include "carom/v1/state.pb.h"
#include "server/core/commands/catalog.h"
#include "server/core/physics/world.h"

namespace carom {

[[nodiscard]] v1::Particle::Motion ToMessage(physics::Motion motion);
// `tick` is the one that the step with this event completed.
void DescribeEvent(const physics::Event& found, physics::Tick tick, v1::Event& event);
// Leaves out the force and the torque, which take measuring.
[[nodiscard]] v1::ColliderState DescribeCollider(std::uint32_t id, const physics::World& world,
                                                 const Catalog& catalog);

}  // namespace carom
