#include "server/session/step_many_task.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "server/core/validation/limits.h"
#include "server/core/validation/validate.h"
#include "server/core/validation/validate_seats.h"
#include "server/persistence/encoding.h"
#include "server/session/shortfalls.h"

namespace carom::server {
namespace {

constexpr std::size_t kColliderStateBytes = 13 * sizeof(double);

template <typename Value>
Value ValueAt(const std::string& array, int index) {
  Value value;
  std::memcpy(&value, array.data() + index * sizeof value, sizeof value);
  return value;
}

bool Skips(const Vec3& vector) {
  return std::isnan(vector.x) && std::isnan(vector.y) && std::isnan(vector.z);
}

// Gives the intent what one session's row of `vectors` has.
void FillIntent(const Vec3& first, const Vec3& second, v1::Intent& intent) {
  const auto fill = [&](Numbers* first_field, Numbers* second_field) {
    if (!Skips(first)) SetVector(*first_field, first);
    if (!Skips(second)) SetVector(*second_field, second);
  };
  if (intent.has_move()) {
    fill(intent.mutable_move()->mutable_position(), intent.mutable_move()->mutable_rotation());
  } else if (intent.has_spawn()) {
    fill(intent.mutable_spawn()->mutable_velocity(), intent.mutable_spawn()->mutable_position());
  } else if (intent.has_strike()) {
    fill(intent.mutable_strike()->mutable_impulse(), intent.mutable_strike()->mutable_offset());
  } else if (intent.has_steer()) {
    fill(intent.mutable_steer()->mutable_force(), intent.mutable_steer()->mutable_torque());
  } else if (intent.has_place()) {
    SetVector(*intent.mutable_place()->mutable_position(), first);
  } else if (intent.has_drive()) {
    if (!std::isnan(first.x)) intent.mutable_drive()->set_to(first.x);
    if (!std::isnan(first.y)) intent.mutable_drive()->set_speed(first.y);
  }
}

// Whether each session has two vectors.
bool HasPairs(const v1::Acts& acts, std::size_t sessions) {
  const v1::Intent& intent = acts.act().intent();
  return acts.vectors().size() == 2 * sessions * sizeof(Vec3) &&
         (intent.has_move() || intent.has_spawn() || intent.has_strike() || intent.has_steer());
}

void CheckArray(std::string_view field, const std::string& array, std::size_t bytes, const Checker& checker) {
  if (array.empty() || array.size() == bytes) return;
  checker.Refuse(field,
                 fmt::format("has {} bytes, but the sessions call for {} or none", array.size(), bytes));
}

void CheckActs(const v1::Acts& acts, std::size_t sessions, const Checker& checker) {
  checker.Name("act.seat", acts.act().seat());
  CheckIntent(acts.act().intent(), checker.In("act.intent"));
  if (!HasPairs(acts, sessions)) CheckArray("vectors", acts.vectors(), sessions * sizeof(Vec3), checker);
  CheckArray("particles", acts.particles(), sessions * sizeof(std::uint64_t), checker);
  if (!acts.particles().empty() && !acts.act().intent().has_strike() && !acts.act().intent().has_place())
    checker.Refuse("particles", "need a strike or a placing");
}

// Takes a list whose entries have an index.
void CheckIndices(std::string_view field, const auto& list, std::size_t sessions) {
  std::vector<bool> seen(list.empty() ? 0 : sessions);
  for (const auto& entry : list) {
    if (entry.index() >= sessions)
      Checker().Refuse(field, fmt::format("there is no index {}", entry.index()));
    if (seen[entry.index()]) Checker().Refuse(field, fmt::format("has the index {} twice", entry.index()));
    seen[entry.index()] = true;
  }
}

void CheckRequest(const v1::StepManyRequest& request) {
  const Checker checker;
  const std::size_t sessions = request.sessions_size();
  checker.Count("sessions", sessions, 1, kMaxSessions);
  std::unordered_set<std::string_view> names(sessions);
  for (const std::string& name : request.sessions()) {
    if (!names.insert(name).second) checker.Refuse("sessions", Quote(name) + " is given twice");
  }
  CheckIndices("resets", request.resets(), sessions);
  CheckIndices("commands", request.commands(), sessions);
  for (const std::uint32_t index : request.hold()) checker.Count("hold", index, 0, sessions - 1);
  checker.Entries("acts", request.acts_size(), kMaxActsPerStep);
  for (int i = 0; i < request.acts_size(); ++i) CheckActs(request.acts(i), sessions, checker.In("acts", i));
  checker.Count("ticks", request.ticks(), 0, kMaxManyTicks);
  checker.Entries("colliders", request.colliders_size(), kMaxObservedColliders);
  ValidateEventFilter(request.events(), checker.In("events"));
}

}  // namespace

stored::Errand Stored(const RequestKey& key, const StepManyOutcome& outcome) {
  stored::Errand record;
  *record.mutable_key() = Stored(key);
  if (key.id.empty()) return record;
  if (!outcome.status.ok()) *record.mutable_status() = Stored(outcome.status);
  record.set_acts_refused(outcome.acts_refused);
  v1::StepReport report = ToStepReport(outcome.counters);
  outcome.failed_batches.CopyTo(report);
  // Most StepMany tasks have nothing to report, and then take no more room in the journal.
  if (report.ByteSizeLong() > 0) *record.mutable_report() = std::move(report);
  record.set_overlapping(outcome.overlapping);
  if (outcome.events) record.set_events(outcome.events->entries.size() + outcome.events->dropped);
  return record;
}

StepManyOutcome Loaded(const stored::Errand& record, MemoryBudget& budget) {
  StepManyOutcome outcome{.status = Loaded(record.status()),
                          .acts_refused = record.acts_refused(),
                          .counters = ToCounters(record.report()),
                          .overlapping = record.overlapping()};
  for (const v1::FailedBatch& batch : record.report().failed_batches())
    outcome.failed_batches.Add(std::make_shared<const v1::FailedBatch>(batch));
  if (record.events() > 0) {
    outcome.events = std::make_shared<const EventLog>(
        EventLog{.reservation = MemoryReservation(budget), .dropped = record.events()});
  }
  return outcome;
}

StepManyCall::StepManyCall(v1::StepManyRequest request, OutboxPtr caller, MemoryBudget& transit)
    : request_(std::move(request)),
      key_(KeyOf(request_.request_id(), request_)),
      caller_(std::move(caller)),
      transit_(transit),
      reservation_(transit),
      columns_(CheckedColumns(request_.particles(), Checker("particles"))),
      unfinished_(request_.sessions_size()) {
  CheckRequest(request_);
  const std::size_t each = kRecordBytes + request_.colliders_size() * kColliderStateBytes;
  reservation_.Reserve(request_.ByteSizeLong() + request_.sessions_size() * each, "the request");
  observations_.resize(request_.sessions_size());
}

void StepManyCall::AddAct(int acts, int index, Commands& commands) const {
  const v1::Acts& all = request_.acts(acts);
  Vec3 first{std::numeric_limits<double>::quiet_NaN()};
  Vec3 second = first;
  if (!all.vectors().empty()) {
    const bool pairs = all.vectors().size() > request_.sessions_size() * sizeof(Vec3);
    first = ValueAt<Vec3>(all.vectors(), pairs ? 2 * index : index);
    if (pairs) second = ValueAt<Vec3>(all.vectors(), 2 * index + 1);
    if (Skips(first) && Skips(second)) return;
  }
  v1::Command& command = *commands.Add();
  *command.mutable_act() = all.act();
  v1::Intent& intent = *command.mutable_act()->mutable_intent();
  if (!all.particles().empty()) {
    const auto particle = ValueAt<std::uint64_t>(all.particles(), index);
    if (intent.has_strike()) intent.mutable_strike()->set_particle(particle);
    if (intent.has_place()) intent.mutable_place()->set_particle(particle);
  }
  if (all.vectors().empty()) return;
  FillIntent(first, second, intent);
  CheckIntent(intent, Checker("acts"));
}

void StepManyCall::Observe(int index, StepManyOutcome outcome, const Simulation& simulation) {
  Observation& observation = observations_[index];
  observation.outcome = std::move(outcome);
  try {
    if (observation.outcome.status.ok()) Capture(simulation, observation);
  } catch (const StatusError& refusal) {
    observation.Fail(refusal.status());
  }
  CountDown();
}

void StepManyCall::Fail(int index, Status status) {
  observations_[index].outcome.status = std::move(status);
  CountDown();
}

void StepManyCall::Observation::Fail(Status status) {
  outcome.Fail(std::move(status));
  *this = {.outcome = std::move(outcome)};
}

void StepManyCall::Capture(const Simulation& simulation, Observation& observation) const {
  const physics::World& world = simulation.world();
  const Catalog& catalog = simulation.catalog();
  observation.epoch = simulation.epoch();
  observation.tick = world.tick();
  if (request_.has_particles()) {
    const replication::ViewFilter view{.groups = catalog.GroupsNamed(request_.particles().groups())};
    observation.particles.emplace(simulation, transit_, &view);
  }
  observation.colliders.reserve(request_.colliders_size() * kColliderStateBytes);
  for (const std::string& name : request_.colliders()) {
    const auto id = catalog.collider_names.find(name);
    if (id == catalog.collider_names.end()) {
      Checker().Refuse("colliders", "there is no collider named " + Quote(name), Code::kNotFound);
    }
    geometry::MovingPose motion = world.MotionOf(physics::ColliderId{id->second});
    motion.velocity = motion.ShiftAt(0).velocity;
    AppendBytes(observation.colliders, motion.pose.position(), motion.velocity, motion.pose.orientation(),
                motion.spin);
  }
  observation.counters = catalog.round.counters;
  observation.over = catalog.round.over;
  if (observation.over) observation.winner = simulation.game().FindSeat(catalog.round.winner).value_or(-1);
}

void StepManyCall::CountDown() {
  if (--unfinished_ == 0) caller_->Guard([&] { caller_->Reply(Message(Assemble())); });
}

v1::StepManyResponse StepManyCall::Assemble() {
  v1::StepManyResponse response;
  std::size_t bytes = 0;
  ShortfallKinds shortfalls;
  for (int index = 0; index < std::ssize(observations_); ++index) {
    Observation& seen = observations_[index];
    const std::size_t events = seen.outcome.events ? seen.outcome.events->entries.size() : 0;
    const std::size_t own_bytes =
        (seen.particles ? seen.particles->ArrayBytes(columns_) : 0) + events * EventLog::kRowBytes;
    if (bytes + own_bytes > kMaxManyReplyBytes) {
      seen.Fail(
          {Code::kResourceExhausted, "it was stepped, but its particles and events do not fit the reply"});
    } else {
      bytes += own_bytes;
    }
    const auto& [status, acts_refused, log, counters, overlapping, failed_batches] = seen.outcome;
    const std::size_t listed =
        std::min(failed_batches.listed.size(), kMaxManyFailedBatches / observations_.size());
    for (std::size_t i = 0; i < listed; ++i) {
      v1::SessionFailedBatch& failed = *response.add_failed_batches();
      failed.set_index(index);
      *failed.mutable_batch() = *failed_batches.listed[i];
    }
    if (!status.ok()) {
      v1::Failure& failure = *response.add_failures();
      failure.set_index(index);
      failure.set_code(static_cast<std::uint32_t>(status.code));
      failure.set_message(status.message);
    }
    AppendBytes(*response.mutable_epochs(), seen.epoch);
    AppendBytes(*response.mutable_ticks(), seen.tick);
    AppendBytes(*response.mutable_acts_refused(), acts_refused);
    AppendBytes(*response.mutable_particle_counts(),
                static_cast<std::uint32_t>(seen.particles ? seen.particles->size() : 0));
    if (seen.particles) seen.particles->AppendArrays(columns_, *response.mutable_particles());
    seen.colliders.resize(request_.colliders_size() * kColliderStateBytes);
    response.mutable_colliders()->append(seen.colliders);
    AppendBytes(*response.mutable_counter_counts(), static_cast<std::uint32_t>(seen.counters.size()));
    for (const std::int64_t counter : seen.counters) AppendBytes(*response.mutable_counters(), counter);
    AppendBytes(*response.mutable_over(), std::uint8_t{seen.over});
    AppendBytes(*response.mutable_winners(), seen.winner);
    if (log) log->AppendRows(*response.mutable_events(), 0, log->entries.size(), index);
    AppendBytes(*response.mutable_events_dropped(), std::uint64_t{log ? log->dropped : 0});
    AppendBytes(*response.mutable_cut_short(), counters.cut_short);
    AppendBytes(*response.mutable_pinches(), counters.pinches);
    AppendBytes(*response.mutable_worst_overlaps(), counters.worst_overlap);
    AppendBytes(*response.mutable_shortfall_kinds(), MaskOf(counters.shortfalls));
    AppendBytes(*response.mutable_overlapping(), overlapping);
    shortfalls |= counters.shortfalls;
  }
  *response.mutable_shortfalls() = DescribeShortfalls(shortfalls);
  return response;
}

StepManyTask::~StepManyTask() {
  if (call) Fail({Code::kNotFound, "the session ended during the call"});
}

void StepManyTask::Observe(const Simulation& simulation) {
  std::exchange(call, nullptr)->Observe(index, outcome, simulation);
}

void StepManyTask::Fail(const Status& status) { std::exchange(call, nullptr)->Fail(index, status); }

}  // namespace carom::server
