#include "server/session/session_state.h"

#include <algorithm>
#include <utility>

#include "server/runtime/log.h"

namespace carom::server {
namespace {

// Starting from the time keeps a session's epochs above those of any earlier one of the same name.
std::uint64_t FirstEpoch(const Clock& clock) {
  return clock.WallNow().time_since_epoch() / std::chrono::microseconds(1);
}

}  // namespace

SessionState::SessionState(const std::string& name, SessionSource& source, std::shared_ptr<Roster> roster,
                           const SessionContext& context, InfoSink sink)
    : memory(context.memory),
      clock(*context.executors.clock),
      metrics(context.metrics),
      info_sink(std::move(sink)),
      simulation(source, memory, FirstEpoch(clock)),
      run_state(simulation.world().tick_rate(), clock),
      seating(std::move(roster), simulation, metrics),
      journal_buffer(clock),
      idempotency(memory.held, clock),
      stepper(simulation, memory.transit, journal_buffer, idempotency),
      broadcaster(simulation, run_state.pacer(), memory.streams, context.executors, metrics) {
  info.set_name(name);
  info.set_ephemeral(true);
  info.set_tick_rate(simulation.world().tick_rate());
  info.set_seat_count(simulation.game().seats().size());
  run_state.Set(HaltReason::kTooFewPlayers, seating.lacks_players());
}

void SessionState::RefreshInfo() {
  const physics::World& world = simulation.world();
  broadcaster.Prune();
  info.set_epoch(simulation.epoch());
  info.set_tick(world.tick());
  info.set_particle_count(world.particle_count());
  info.set_collider_count(simulation.catalog().colliders.size());
  info.set_impacts(world.counters().impacts);
  info.set_cut_short(world.counters().cut_short);
  *info.mutable_shortfalls() = DescribeShortfalls(recent_shortfalls.At(world.tick()));
  info.set_lost(world.counters().lost);
  info.set_viewer_count(broadcaster.size());
  seating.Describe(info);
  info.set_round_over(simulation.catalog().round.over);
  RefreshClockInfo();
}

void SessionState::RefreshClockInfo() {
  const Pacer& pacer = run_state.pacer();
  const TickMeter& meter = run_state.meter();
  if (pacer.overloaded() != info.overloaded()) {
    Log(pacer.overloaded() ? Level::kWarning : Level::kInfo,
        pacer.overloaded() ? "session overloaded" : "session no longer overloaded",
        {{"session", info.name()}, {"tick", info.tick()}, {"tick_seconds", meter.cost().count()}});
  }
  info.set_stalled(run_state.Has(HaltReason::kStoreFailing));
  info.set_paused(run_state.Has(HaltReason::kPaused) || info.stalled());
  info.set_resting(rest.is_resting());
  info.set_time_scale(pacer.time_scale());
  info.set_overloaded(pacer.overloaded());
  info.set_measured_tick_rate(meter.rate());
  info.set_tick_seconds(meter.cost().count());
  info_sink(info);
}

void SessionState::SetClock(const v1::SetClock& change) {
  if (change.has_time_scale()) run_state.pacer().SetTimeScale(change.time_scale(), clock.Now());
  if (!change.has_paused() || change.paused() == run_state.Has(HaltReason::kPaused)) return;
  run_state.Set(HaltReason::kPaused, change.paused());
  if (!change.paused()) seating.roster().OnResumed();
  info.clear_stop_reason();
  stepper.Abort({Code::kAborted, "the session was resumed during the step"});
}

void SessionState::SetStopReason(const std::string& reason) {
  info.set_stop_reason(reason);
  if (stored::Entry* entry = journal_buffer.AddEntry()) entry->set_stop_reason(reason);
  if (!reason.empty()) run_state.Set(HaltReason::kPaused, true);
}

void SessionState::Stop(const Status& status) {
  Log(Level::kError, "session stopped",
      {{"session", info.name()}, {"tick", simulation.world().tick()}, {"reason", status.message}});
  SetStopReason(status.message);
  stepper.Fail(status);
}

void SessionState::Announce(v1::Event event) {
  const Notice notice = MakeNotice(std::move(event), simulation.world());
  broadcaster.Announce(notice);
  stepper.Announce(notice, simulation.catalog().script.program != nullptr);
}

void SessionState::AnnouncePrinted() {
  for (std::string& line : simulation.TakePrinted()) {
    Log(Level::kInfo, "script printed",
        {{"session", info.name()}, {"tick", simulation.world().tick()}, {"text", line}});
    v1::Event event;
    event.set_type(v1::Event::PRINT);
    event.set_text(std::move(line));
    Announce(std::move(event));
  }
}

void SessionState::FlushJournal() {
  stepper.Record();
  journal_buffer.Flush();
}

void SessionState::RaiseEpoch() { simulation.set_epoch(std::max(simulation.epoch() + 1, FirstEpoch(clock))); }

void SessionState::RequirePaused() const {
  if (run_state.Has(HaltReason::kPaused)) return;
  throw StatusError(Code::kFailedPrecondition,
                    "session " + Quote(info.name()) + " is running: pause it to step it");
}

}  // namespace carom::server
