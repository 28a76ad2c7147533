// All that a session holds. The Runner and its helpers work on this, one thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/broadcast/broadcaster.h"
#include "server/core/simulation/simulation.h"
#include "server/lobby/seating.h"
#include "server/persistence/idempotency_cache.h"
#include "server/persistence/journal_buffer.h"
#include "server/session/rest.h"
#include "server/session/run_state.h"
#include "server/session/shortfalls.h"
#include "server/session/step_many_task.h"
#include "server/session/stepper.h"

namespace carom::server {

// What a server lends to each of its sessions.
struct SessionContext {
  MemoryPools& memory;
  Executors& executors;
  Metrics& metrics;
};

// Called with a session's figures whenever they change, and before any reply that follows from that.
using InfoSink = std::function<void(const v1::SessionInfo&)>;

struct SessionState {
  // Loads the source, which may take seconds. Throws a StatusError.
  SessionState(const std::string& name, SessionSource& source, std::shared_ptr<Roster> roster,
               const SessionContext& context, InfoSink sink);

  // Brings `info` up to date, and passes it to the sink.
  void RefreshInfo();
  // Like RefreshInfo, but reads nothing of the world, and so is safe in the middle of a tick.
  void RefreshClockInfo();
  void SetClock(const v1::SetClock& change);
  // A reason that is not empty also pauses the session.
  void SetStopReason(const std::string& reason);
  // Pauses the session since it cannot go on, and says why.
  void Stop(const Status& status);
  // Gives an event of the game to the streams, and to the step that is under way.
  void Announce(v1::Event event);
  // Passes on what the script has printed, to the log too.
  void AnnouncePrinted();
  // Passes the journal's entries on, with how far they take the step that is under way.
  void FlushJournal();
  // Moves past every epoch that the session may have had before a crash, stored or not.
  void RaiseEpoch();
  // Throws a StatusError if the session is running.
  void RequirePaused() const;

  MemoryPools& memory;
  const Clock& clock;
  Metrics& metrics;
  const InfoSink info_sink;

  Simulation simulation;
  v1::SessionInfo info;
  RecentShortfalls recent_shortfalls;
  RunState run_state;
  Seating seating;
  JournalBuffer journal_buffer;
  IdempotencyCache idempotency;
  Stepper stepper;
  Broadcaster broadcaster;
  Rest rest{simulation, run_state, seating, broadcaster, journal_buffer, clock};
  StepManyTaskPtr step_many;  // Null unless one is under way.
};

}  // namespace carom::server
