// A session's script, as far as commands change it.
#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "carom/stored/snapshot.pb.h"
#include "server/core/physics/model/random.h"
#include "server/core/validation/limits.h"

namespace carom {

// Not the seed itself, from which clouds draw.
[[nodiscard]] inline std::uint64_t FirstRandomState(std::uint64_t seed) {
  return physics::Random(~seed).Bits();
}

// Each plan copies this, so what is large is shared, and a change replaces it.
struct ScriptSlot {
  [[nodiscard]] const stored::ScriptState& state() const {
    return shared_state ? *shared_state : stored::ScriptState::default_instance();
  }
  [[nodiscard]] const v1::SetPlayers& players() const {
    return shared_players ? *shared_players : v1::SetPlayers::default_instance();
  }
  // Does nothing without a script.
  void Post(stored::ScriptEvent event) {
    if (program && inbox.size() < kMaxScriptInbox) inbox.push_back(std::move(event));
  }
  // Moves the state's events to `inbox`.
  void SetState(stored::ScriptState state) {
    inbox.assign(std::move_iterator(state.mutable_inbox()->begin()),
                 std::move_iterator(state.mutable_inbox()->end()));
    state.clear_inbox();
    shared_state = std::make_shared<const stored::ScriptState>(std::move(state));
  }
  void Reseed(std::uint64_t seed) {
    if (!shared_state) return;
    auto reseeded = std::make_shared<stored::ScriptState>(*shared_state);
    reseeded->set_random_state(FirstRandomState(seed));
    shared_state = std::move(reseeded);
  }
  void ClearState() {
    shared_state = nullptr;
    inbox.clear();
  }

  std::shared_ptr<const v1::Script> program;  // Null if there is none.
  bool is_replaced = false;                   // It is not the scene's.
  std::shared_ptr<const stored::ScriptState> shared_state;
  std::vector<stored::ScriptEvent> inbox;
  std::shared_ptr<const v1::SetPlayers> shared_players;
};

}  // namespace carom
