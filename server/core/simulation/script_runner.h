// Decides when a session's script runs, and turns each run into a batch.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/core/commands/plan.h"
#include "server/core/script/program.h"

namespace carom {

// For one thread at a time. All that lasts is in the catalog's ScriptSlot.
class ScriptRunner {
 public:
  using SessionView = script::SessionView;

  // Call it before each tick. Returns a filter that passes the script's events, if it takes any.
  [[nodiscard]] std::optional<physics::EventFilter> Request(const SessionView& session);
  // Call it after each step: puts the step's events in the inbox.
  void Deliver(const SessionView& session, bool has_come_to_rest, ScriptSlot& slot);

  // Throws a StatusError if the batch has a script that does not compile, or an act that the script refuses.
  void Vet(const Batch& batch, const Plan& plan, const SessionView& session);

  // Whether it has something to do that should not wait for the next tick.
  [[nodiscard]] bool IsBehind(const ScriptSlot& slot) const;
  // Returns null if there was nothing to do, or the run has changed nothing. Apply the batch before anything
  // else; if it is refused, apply RecordFailure's in its place.
  [[nodiscard]] BatchPtr Run(const SessionView& session, ScriptSlot& slot, MemoryPools& memory);
  [[nodiscard]] static BatchPtr RecordFailure(const std::string& failure, const ScriptSlot& slot,
                                              MemoryPools& memory);
  // Call it at a reset.
  void Forget();

  [[nodiscard]] std::vector<std::string> TakePrinted() { return std::exchange(printed_, {}); }

 private:
  // Throws a StatusError if the script does not compile, which only a crafted snapshot can bring about.
  const script::Program& ProgramOf(const SessionView& session);
  void KeepPrinted(const std::vector<std::string>& lines);

  std::shared_ptr<const v1::Script> source_;  // What `program_` was compiled from.
  std::optional<script::Program> program_;
  std::optional<physics::EventFilter> filter_;
  std::size_t delivered_ = 0;  // The events in the inbox that no batch has put there, and so no journal has.
  std::string failure_;        // One that the next run is to record.
  std::vector<std::string> printed_;
};

}  // namespace carom
