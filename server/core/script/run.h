// What one run of a script reads, and what it leaves.
#pragma once

#include <string>
#include <vector>

#include "server/core/commands/batch.h"
#include "server/core/commands/catalog.h"
#include "server/core/physics/world.h"

namespace carom::script {

struct SessionView {
  const physics::World& world;
  const Catalog& catalog;
  const Scene& scene;
  const std::vector<std::string>& group_names;
};

struct Effects {
  stored::ScriptState state;  // Without an inbox.
  Commands commands;
  std::vector<int> lines;  // For each command.
  std::vector<std::string> printed;
};

}  // namespace carom::script
