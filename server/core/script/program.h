// A scene's script, compiled. It calls the script's functions, and changes nothing itself.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/core/script/run.h"

struct lua_State;

namespace carom::script {

struct Outcome {
  Effects effects;      // After a failure, only what was printed counts.
  std::string failure;  // With its line. Empty if there is none.
};

// Immutable, and so safe on any thread. The same session gives the same outcome.
class Program {
 public:
  // Compiles the source, and tries its top level. Throws a StatusError that names the line.
  Program(std::string_view source, const SessionView& session, const Checker& checker);

  [[nodiscard]] bool takes_events() const { return takes_events_; }
  [[nodiscard]] bool vets_acts() const { return vets_acts_; }
  [[nodiscard]] const std::vector<std::string>& printed_at_top() const { return printed_at_top_; }

  // Calls on_start if it has yet to run, on_event for the inbox, and on_timer for the timers that are due.
  [[nodiscard]] Outcome Run(const SessionView& session) const;
  // Calls on_act, and sets `refusal` if that gives one.
  [[nodiscard]] Outcome Vet(const SessionView& session, const v1::Act& act,
                            std::optional<std::string>& refusal) const;

 private:
  class Attempt;
  [[nodiscard]] Outcome Call(const SessionView& session,
                             const std::function<void(lua_State*, Attempt&)>& calls) const;

  std::string bytecode_;
  bool takes_events_ = false;
  bool vets_acts_ = false;
  std::vector<std::string> printed_at_top_;
};

}  // namespace carom::script
