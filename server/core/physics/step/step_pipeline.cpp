#include "server/core/physics/step/step_pipeline.h"

#include <tuple>

#include "server/core/base/assert.h"
#include "server/core/physics/execution/parallel.h"
#include "server/core/physics/state/emitters.h"
#include "server/core/physics/step/tick_digest.h"

namespace carom::physics {
namespace {

// Tens of microseconds of ordinary work: enough to be worth handing to another thread.
constexpr std::size_t kDuePerRun = 64;

// Due particles are far apart in memory, so each is fetched this many turns ahead.
constexpr std::size_t kDueAhead = 8;

constexpr std::size_t kDueAlwaysKept = 16384;

// A crowd that has slept for this long gives its working memory back.
constexpr Tick kTicksToKeepCrowd = 64;

// About half a millisecond.
constexpr std::uint64_t kWorkBetweenYields = 10'000;

std::uint64_t MixDriven(const ColliderIndex& colliders) {
  if (!colliders.has_driven() && !colliders.has_sensors()) return 0;
  std::uint64_t sum = 0;
  for (std::uint32_t index = 0; index < colliders.size(); ++index) {
    if (colliders[index].driven) sum += Mix(colliders[index].id, colliders[index].motion);
  }
  return sum;
}

}  // namespace

void StepPipeline::Begin(std::span<const EventFilter> filters) {
  context_.tick = world_.tick;
  context_.event_quotas.BeginTick(filters);

  world_.particles.ForgetEndedCaptures();
  if (world_.collider_index_is_stale) world_.RebuildColliderIndex();
  world_.collider_index.BeginTick(world_.colliders, world_.tick, world_.flight);
  counters_ = {};
  counters_.CutShort(Shortfall::kEmission, Emit(world_));
  counters_.CutShort(Shortfall::kImages, world_.collider_index.CountTooFastForImages());
  parts_.Begin(world_.colliders);
  if (world_.collider_index.has_driven() || world_.collider_index.has_sensors())
    world_.MarkNearbyParticlesDue();
  world_.WakeIslands();
  parts_.WakeWithIslands(0);

  world_.particles.FindDue(world_.tick, due_);
  CAROM_ASSERT(std::ranges::is_sorted(due_));
  BeginCrowd();
  changes_.resize(due_.size());
  runs_.clear();
  for (std::size_t first = 0; first < due_.size(); first += kDuePerRun) {
    runs_.push_back({.next = first, .end = std::min(first + kDuePerRun, due_.size())});
  }
}

void StepPipeline::BeginCrowd() {
  const ParticleStore& particles = world_.particles;
  const WorldState::Crowd crowd = world_.FindCrowd();
  const GroupSet& colliding = crowd.groups;
  if (std::exchange(colliding_, colliding) != colliding) {
    ForgetCrowd();
    crowd_is_awake_ = true;
  }
  crowd_takes_part_ = false;
  if (colliding.none()) return;
  if (!selection_) selection_ = std::make_unique<CrowdSelection>(world_, parts_, colliding);
  crowd_due_.clear();
  std::ranges::copy_if(due_, std::back_inserter(crowd_due_),
                       [&](Slot slot) { return colliding[particles.GroupOf(slot)]; });
  if (crowd_due_.empty() && !crowd_is_awake_ && !parts_.IsAnyMoving()) return;
  for (const Slot slot : crowd_due_) selection_->Note(slot);
  selection_->Choose(crowd.size);
  // A dormant particle that is left out may still expire, or have a sensor pass it.
  const auto is_left_out = [&](Slot slot) {
    return !selection_->has_all() && !std::ranges::binary_search(selection_->slots(), slot);
  };
  std::erase_if(crowd_due_, is_left_out);
  std::erase_if(due_, [&](Slot slot) { return colliding[particles.GroupOf(slot)] && !is_left_out(slot); });
  crowd_takes_part_ = true;
  if (!crowd_)
    crowd_ =
        std::make_unique<CrowdStepper>(context_, world_.particles, parts_, world_.pile_substep, *selection_);
  crowd_->Begin(crowd_due_);
}

void StepPipeline::ForgetCrowd() {
  crowd_.reset();
  selection_.reset();
}

StepPipeline::Outcome StepPipeline::Continue(const std::function<bool()>& should_yield) {
  // The crowd goes first, since it may take the tick back.
  if (crowd_takes_part_ && !crowd_->Continue(should_yield)) return Outcome::kYielded;
  if (crowd_takes_part_ && selection_->is_lacking()) {
    crowd_.reset();
    selection_->Widen();
    return Outcome::kMustRestart;
  }
  const auto all_moved = [&] {
    return std::ranges::all_of(runs_, [](const DueRun& run) { return run.next == run.end; });
  };
  if (all_moved()) return Outcome::kComplete;
  yielding_ = false;
  InParallel(runs_.size(), [&](std::size_t index) { Integrate(runs_[index], should_yield); });
  return all_moved() ? Outcome::kComplete : Outcome::kYielded;
}

[[gnu::flatten]] void StepPipeline::Integrate(DueRun& run, const std::function<bool()>& should_yield) {
  if (yielding_.load(std::memory_order_relaxed)) return;
  ParticleStore& particles = world_.particles;
  const std::size_t end = run.end;
  std::size_t next = run.next;
  for (std::size_t i = next; i < std::min(next + kDueAhead, end); ++i) particles.Prefetch(due_[i]);

  Report report = std::move(run.report);
  SweptIntegrator integrator(context_, report);
  TickProgress progress;
  std::uint64_t work = 0;
  while (next < end) {
    if (next + kDueAhead < end) particles.Prefetch(due_[next + kDueAhead]);
    const Slot slot = due_[next];
    progress = {.slide = std::move(progress.slide), .loads = std::move(progress.loads)};
    if (Particle& particle = particles[slot]; particle.id != ParticleId{}) {
      integrator.Advance(particle, progress);
      particles.SetDue(slot, NextDueTick(particle, context_.tick_seconds(), context_.tick + 1));
      report.digest += Mix(particle, progress);
    }
    changes_[next] = progress.change;
    work += progress.work;
    if (++next == end || work >= kWorkBetweenYields) {
      work = 0;
      if (should_yield && should_yield()) {
        yielding_ = true;
        break;
      }
    }
  }
  run.next = next;
  run.report = std::move(report);
}

void StepPipeline::Commit(Slot slot, PathChange change) {
  if (change == PathChange::kRemoved) world_.Remove(slot);
  if (change == PathChange::kNewPath) world_.NoteNewPath(slot);
}

void StepPipeline::Finish(TickEvents& events) {
  CAROM_ASSERT(std::ranges::all_of(runs_, [](const DueRun& run) { return run.next == run.end; }));
  Report report;
  report.events = std::move(events.list);
  for (std::size_t index = 0; index < due_.size(); ++index) Commit(due_[index], changes_[index]);
  for (const DueRun& run : runs_) report.Append(run.report);
  runs_.clear();
  // A tick in which most particles are due, such as the first, must not leave its lists that long for good.
  if (due_.size() > std::max<std::size_t>(world_.particles.slot_count() / 8, kDueAlwaysKept)) {
    due_ = std::vector<Slot>();
    changes_ = ScratchVector<PathChange>();
    runs_ = ScratchVector<DueRun>();
    world_.particles.ReleaseUndoLog();
  }
  if (crowd_takes_part_) {
    crowd_is_awake_ = crowd_->Finish(report, [&](Slot slot, PathChange change) {
      Commit(slot, change);
      selection_->Note(slot);
    });
    ticks_without_crowd_ = 0;
  } else if (++ticks_without_crowd_ == kTicksToKeepCrowd) {
    ForgetCrowd();
  }

  if (parts_.Finish(world_.colliders, world_.tick + 1)) ++world_.motion_revision;
  world_.impulses = {std::move(report.impulses).Take(), report.virial};
  counters_ += report.counters;
  world_.counters += counters_;
  for (const auto& [sensor, type] : report.crossings) {
    SensorCount& count = world_.colliders.at(sensor).count;
    count.entered += type == EventType::kEnter ? 1 : 0;
    count.inside += type == EventType::kEnter ? 1 : -1;
  }
  // Stable, since one particle's events at one instant are already in their order.
  std::ranges::stable_sort(report.events, {},
                           [](const Event& event) { return std::tie(event.time, event.particle); });
  events.list = std::move(report.events);
  for (std::size_t filter = 0; filter < context_.event_quotas.filters().size(); ++filter)
    events.dropped.emplace_back(context_.event_quotas.filters()[filter], report.dropped[filter]);
  digest_ =
      TickDigest(world_.tick, world_.particles.size(), report.digest + MixDriven(world_.collider_index));
  ++world_.tick;
  world_.WrapParticles();
}

void StepPipeline::Release() {
  due_ = std::vector<Slot>();
  changes_ = ScratchVector<PathChange>();
  runs_ = ScratchVector<DueRun>();
  ForgetCrowd();
  crowd_is_awake_ = true;
  world_.particles.ReleaseUndoLog();
}

}  // namespace carom::physics
