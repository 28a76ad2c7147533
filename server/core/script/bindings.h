// The table `carom`, `print` and `math.random`: all by which a script reaches its session.
#pragma once

#include <cstdint>
#include <optional>

#include "server/core/queries/query.h"
#include "server/core/script/lua_api.h"
#include "server/core/script/run.h"

namespace carom::script {

enum class Phase : std::uint8_t {
  kLoading,   // The top level, which is run anew each time and so must know nothing of the session.
  kVetting,   // on_act, which may only read.
  kStarting,  // The run that has on_start.
  kRunning,
};

// It must outlive every call into the Lua state.
struct Bindings {
  void Open(lua_State* lua);

  const SessionView& session;
  Effects& effects;
  Phase phase = Phase::kLoading;
  // The id that the next spawn will have. Nothing once a command has reset the session.
  std::optional<std::uint64_t> next_particle = static_cast<std::uint64_t>(session.world.next_particle_id());
  std::optional<QueryAnswerer> queries = std::nullopt;  // Made when first needed.
};

}  // namespace carom::script
