#include "server/physics/tick_run.h"

#include <oneapi/tbb/parallel_for.h>

#include <tuple>

namespace carom::physics {
namespace {

// Tens of microseconds of ordinary work: enough to be worth handing to another thread.
constexpr std::size_t kBatchSize = 64;

// Due particles are far apart in memory, so each is fetched this many turns ahead.
constexpr std::size_t kPrefetchDistance = 4;

// About half a millisecond.
constexpr std::uint64_t kWorkBetweenYields = 10'000;

void Prefetch(const Particle& particle) {
  const auto* bytes = reinterpret_cast<const char*>(&particle);
  for (std::size_t offset = 0; offset < sizeof particle; offset += alignof(Particle))
    __builtin_prefetch(bytes + offset, 1);
}

}  // namespace

void TickRun::Begin(Tick tick) {
  under_way_ = true;
  tick_ = tick;
  impact_count_ = 0;
  particles_.FindDue(tick, due_);
  outcomes_.resize(due_.size());
  batches_.clear();
  for (std::size_t first = 0; first < due_.size(); first += kBatchSize) {
    batches_.push_back({.next = first, .end = std::min(first + kBatchSize, due_.size())});
  }
}

bool TickRun::Continue(const StepOptions& options) {
  yielding_ = false;
  if (batches_.size() == 1) {
    Move(batches_[0], options);
  } else {
    tbb::parallel_for(std::size_t{0}, batches_.size(),
                      [&](std::size_t index) { Move(batches_[index], options); });
  }
  return std::ranges::all_of(batches_, [](const Batch& batch) { return batch.next == batch.end; });
}

void TickRun::Move(Batch& batch, const StepOptions& options) {
  if (yielding_.load(std::memory_order_relaxed)) return;
  const std::size_t end = batch.end;
  std::size_t next = batch.next;
  for (std::size_t i = next; i < std::min(next + kPrefetchDistance, end); ++i) Prefetch(particles_[due_[i]]);

  Mover mover(scenery_, flight_, tick_, options.events, batch.impacts);
  std::uint64_t work = 0;
  while (next < end) {
    if (next + kPrefetchDistance < end) Prefetch(particles_[due_[next + kPrefetchDistance]]);
    const Slot slot = due_[next];
    outcomes_[next] = Outcome::kSamePath;
    if (particles_.IsOccupied(slot)) {
      const std::size_t impacts_before = batch.impacts.size();
      outcomes_[next] = mover.Advance(particles_[slot]);
      particles_.SetDue(slot, NextDueTick(particles_[slot], flight_.tick_seconds(), tick_ + 1));
      if (options.events) LimitImpacts(batch, impacts_before);
      work += mover.work();
    }
    if (++next == end || work >= kWorkBetweenYields) {
      work = 0;
      if (options.should_yield && options.should_yield()) {
        yielding_ = true;
        break;
      }
    }
  }
  batch.next = next;
  batch.counters += mover.counters();
}

void TickRun::LimitImpacts(Batch& batch, std::size_t count_before) {
  const std::size_t added = batch.impacts.size() - count_before;
  if (added == 0) return;
  const std::size_t earlier = impact_count_.fetch_add(added, std::memory_order_relaxed);
  const std::size_t kept = std::min(added, kMaxEventsPerTick - std::min(earlier, kMaxEventsPerTick));
  if (kept == added) return;
  batch.dropped += added - kept;
  batch.impacts.resize(count_before + kept);
  batch.impacts.shrink_to_fit();
}

void TickRun::Finish(Counters& counters, TickEvents& events) {
  for (std::size_t index = 0; index < due_.size(); ++index) {
    if (outcomes_[index] == Outcome::kRemoved) particles_.Remove(due_[index]);
    if (outcomes_[index] == Outcome::kNewPath) particles_.MarkChanged(due_[index]);
  }

  events.impacts.clear();
  events.dropped = 0;
  for (const Batch& batch : batches_) {
    counters += batch.counters;
    events.impacts.insert(events.impacts.end(), batch.impacts.begin(), batch.impacts.end());
    events.dropped += batch.dropped;
  }
  // Stable, since one particle's impacts at one instant are already in their order.
  std::ranges::stable_sort(events.impacts, {},
                           [](const Impact& impact) { return std::tie(impact.time, impact.particle); });
  batches_.clear();
  under_way_ = false;
}

}  // namespace carom::physics
