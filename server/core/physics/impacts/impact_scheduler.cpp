#include "server/core/physics/impacts/impact_scheduler.h"

#include <cmath>
#include <tuple>

#include "server/core/base/assert.h"
#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/execution/parallel.h"
#include "server/core/physics/model/tolerances.h"

namespace carom::physics {
namespace {

constexpr std::size_t kPredictionsPerRun = 1024;

// About half a millisecond of impacts.
constexpr std::uint64_t kWorkBetweenYields = 10'000;

// A symmetric break has impacts at exactly the same instant. Falling back on the proxies makes the order
// total, and ends of segments go first, so that a meeting finds both on their new paths.
constexpr auto kLater = [](const auto& x, const auto& y) {
  if (x.time != y.time) return x.time > y.time;
  return std::tuple{x.a != x.b, x.a, x.b, x.version_a, x.version_b} >
         std::tuple{y.a != y.b, y.a, y.b, y.version_a, y.version_b};
};

// The work that a binary impact counts for.
constexpr std::uint64_t kBinaryImpactWork = 10;

}  // namespace

inline std::optional<ImpactEvent> ImpactScheduler::PredictImpact(const ProxyMotion& own, ProxyIndex other,
                                                                 double now) const {
  return ImpactPredictor{proxies_.context.colliders, now, end_}.Predict(own, MotionOf(proxies_, other, now));
}

bool ImpactScheduler::PredictImpacts(const BroadPhase& broad_phase, double start, double end) {
  end_ = end;
  const ImpactPredictor predictor{proxies_.context.colliders, start, end};
  const std::span<const ProxyPair> pairs = broad_phase.approaching();
  std::atomic<bool> any_touch = false;
  predicted_.resize(RunCount(pairs.size(), kPredictionsPerRun));
  InRuns(pairs.size(), kPredictionsPerRun, [&](std::size_t run, std::size_t first, std::size_t last) {
    ScratchVector<ImpactEvent> predicted = std::move(predicted_[run]);
    predicted.clear();
    bool touches = false;
    proxies_.ForEachOf(pairs.subspan(first, last - first), [&](ProxyPair pair) {
      const ProxyMotion a = MotionOf(proxies_, pair.a, start);
      const ProxyMotion b = MotionOf(proxies_, pair.b, start);
      touches |= AreWithin(proxies_.space(), a, b, 2 * predictor.colliders.ToleranceAt(a.arc.position));
      if (a.mode == ProxyMode::kPiled || b.mode == ProxyMode::kPiled) return;
      if (const auto event = predictor.Predict(a, b)) predicted.push_back(*event);
    });
    predicted_[run] = std::move(predicted);
    if (touches) any_touch = true;
  });
  unsorted_.clear();
  for (const ScratchVector<ImpactEvent>& predicted : predicted_)
    unsorted_.insert(unsorted_.end(), predicted.begin(), predicted.end());
  for (const ProxyIndex proxy : broad_phase.ending()) {
    if (const std::optional<ImpactEvent> segment_end = PredictSegmentEnd(proxy))
      unsorted_.push_back(*segment_end);
  }
  return any_touch;
}

void ImpactScheduler::Begin() {
  queue_.clear();
  has_carried_ = false;
  part_impacts_.BeginWindow();
  const auto speculate = [&] {
    concerned_.clear();
    for (const ImpactEvent& entry : unsorted_) concerned_.insert(concerned_.end(), {entry.a, entry.b});
    neighbours_.Prepare(concerned_);
    binary_impacts_.Speculate(unsorted_, end_);
  };
  const auto sort = [&] {
    initial_.clear();
    for (const ImpactEvent& entry : unsorted_)
      initial_.push_back({entry, static_cast<std::uint32_t>(initial_.size())});
    std::ranges::sort(initial_, kLater);
  };
  InvokeBoth(unsorted_.size() > kPredictionsPerRun, speculate, sort);
}

bool ImpactScheduler::HasEventBy(double time) const {
  return (!queue_.empty() && queue_.front().time <= time) ||
         (!initial_.empty() && initial_.back().time <= time);
}

inline bool ImpactScheduler::Resolve(const Entry& entry) {
  if (proxies_[entry.a].version != entry.version_a || proxies_[entry.b].version != entry.version_b)
    return false;
  CAROM_ASSERT(entry.time >= 0 && entry.time <= end_);
  CAROM_ASSERT(!HasEventBy(std::nextafter(entry.time, -1.0)));
  time_ = entry.time;
  if (entry.a == entry.b) {
    FinishSegment(entry.a);
    Predict(entry.a, entry.time);
  } else if (!TryBinaryImpact(entry)) {
    Meet({entry.a, entry.b}, entry.time);
  }
  return true;
}

void ImpactScheduler::FollowParts() {
  const ScratchVector<ProxyIndex> interrupted = part_impacts_.FollowParts(time_);
  for (const ProxyIndex proxy : interrupted) Predict(proxy, time_);
  work_ += kBinaryImpactWork;
}

ImpactScheduler::Stop ImpactScheduler::Continue(double now, double until, bool may_interrupt,
                                                const std::function<bool()>& should_yield) {
  if (parts_.has_changed()) {
    time_ = now;
    FollowParts();
    if (may_interrupt && !parts_.disturbed.empty()) return Stop::kInterrupted;
  }
  while (true) {
    const double step_end = parts_.next_step_end();
    if (HasEventBy(std::min(until, step_end))) {
      if (!Resolve(Pop())) continue;
    } else if (step_end <= until) {
      time_ = step_end;
      parts_.FinishStep();
    } else {
      break;
    }
    if (parts_.has_changed()) FollowParts();
    if (may_interrupt && (!proxies_.joining.empty() || has_carried_ || !parts_.disturbed.empty() ||
                          neighbours_.is_too_long() || !neighbours_.HasRoomFor(0))) {
      return Stop::kInterrupted;
    }
    if (work_ >= kWorkBetweenYields) {
      work_ = 0;
      if (should_yield && should_yield()) return Stop::kYielded;
    }
  }
  return Stop::kArrived;
}

ImpactScheduler::Entry ImpactScheduler::Pop() {
  if (initial_.empty() || (!queue_.empty() && kLater(initial_.back(), queue_.front()))) {
    std::ranges::pop_heap(queue_, kLater);
    const Entry entry{queue_.back(), kNotSpeculated};
    queue_.pop_back();
    return entry;
  }
  const Entry entry = initial_.back();
  initial_.pop_back();
  Prefetch();
  return entry;
}

// Events that are close in time are far apart in memory. Each stage fetches what the next one, a few events
// later, will read.
void ImpactScheduler::Prefetch() const {
  const auto ahead = [&](std::size_t events) {
    return events <= initial_.size() ? &initial_[initial_.size() - events] : nullptr;
  };
  if (const Entry* entry = ahead(8)) {
    FetchAll(proxies_[entry->a]);
    FetchAll(proxies_[entry->b]);
    binary_impacts_.Prefetch(entry->speculation);
  }
  if (const Entry* entry = ahead(4); entry != nullptr && !binary_impacts_.HasSucceeded(entry->speculation)) {
    for (const ProxyIndex proxy : {entry->a, entry->b}) {
      neighbours_.PrefetchList(proxy);
      proxies_.particles.Prefetch(proxies_[proxy].slot);
      FetchAll(proxies_.progress[proxy]);
      simultaneous_.Prefetch(proxy);
    }
  }
}

bool ImpactScheduler::TryBinaryImpact(const Entry& entry) {
  follow_ups_.clear();
  if (entry.speculation == kNotSpeculated
          ? !binary_impacts_.Try(entry, follow_ups_)
          : !binary_impacts_.TryAsSpeculated(entry, entry.speculation, follow_ups_)) {
    return false;
  }
  for (const ImpactEvent& follow_up : follow_ups_) Push(follow_up);
  work_ += kBinaryImpactWork;
  return true;
}

std::optional<ImpactEvent> ImpactScheduler::PredictSegmentEnd(ProxyIndex proxy) const {
  const BallProxy& flying = proxies_[proxy];
  if (!flying.IsSwept() || flying.segment.end > end_) return std::nullopt;
  return ImpactEvent{flying.segment.end, proxy, proxy, flying.version, flying.version};
}

[[gnu::noinline]] void ImpactScheduler::Push(const ImpactEvent& entry) {
  queue_.push_back(entry);
  std::ranges::push_heap(queue_, kLater);
}

void ImpactScheduler::FinishSegment(ProxyIndex proxy) {
  Particle& particle = proxies_.ParticleOf(proxy);
  TickProgress& progress = proxies_.progress[proxy];
  const std::uint64_t work_before = progress.work;
  integrator_.FinishSegment(particle, progress);
  work_ += 1 + progress.work - work_before;
  proxies_.Refresh(proxy, integrator_);
  has_carried_ |= progress.is_carried;
  if (progress.meets_part && proxies_[proxy].mode != ProxyMode::kInactive) part_impacts_.Meet(proxy);
}

[[gnu::flatten]] void ImpactScheduler::Predict(ProxyIndex proxy, double now) {
  neighbours_.MarkDirty(proxy);
  if (proxies_[proxy].mode == ProxyMode::kInactive) return;
  if (const std::optional<ImpactEvent> entry = PredictSegmentEnd(proxy)) Push(*entry);
  if (now >= end_) return;
  if (parts_.size() > 0) part_impacts_.Watch(proxy, now);
  std::uint64_t work = neighbours_.Follow(proxy, now);
  const ProxyMotion own = MotionOf(proxies_, proxy, now);
  neighbours_.ForEach(proxy, [&](ProxyIndex other) {
    ++work;
    if (proxies_[other].mode == ProxyMode::kPiled && proxies_[proxy].IsSwept()) boundary_.Watch(proxy, other);
    if (const std::optional<ImpactEvent> entry = PredictImpact(own, other, now)) Push(*entry);
  });
  work_ += work;
  // Little work is not charged to the particle: the budget of segments bounds it, and the progress is far off
  // in memory.
  if (work <= kMaxNeighbours) return;
  proxies_.progress[proxy].work += work;
  // Only the integrator can make a particle wait once its budget is spent.
  if (proxies_.progress[proxy].work > kMaxWorkPerTick / 2) proxies_[proxy].is_ballistic = false;
}

void ImpactScheduler::Meet(ProxyPair pair, double now) {
  const BallProxy& a = proxies_[pair.a];
  const BallProxy& b = proxies_[pair.b];
  const Vec3 position = a.At(now).position;
  const double gap = proxies_.space().Distance(position, b.At(now).position) - a.radius - b.radius;
  if (gap > proxies_.context.colliders.ToleranceAt(position)) {
    // The prediction ran out of steps before the two touched, so it goes on from here.
    ++work_;
    if (const std::optional<ImpactEvent> entry = PredictImpact(MotionOf(proxies_, pair.a, now), pair.b, now))
      Push(*entry);
  } else if (IsLeftToThePile(a.mode, b.mode)) {
    for (const ProxyIndex proxy : {pair.a, pair.b}) {
      if (proxies_[proxy].mode != ProxyMode::kJoining) continue;
      proxies_.Freeze(proxy, integrator_, now);
      Predict(proxy, now);
    }
  } else if (a.IsInPile() || b.IsInPile()) {
    const ProxyIndex newcomer = a.IsInPile() ? pair.b : pair.a;
    proxies_.Join(newcomer);
    ++proxies_[newcomer].version;
    Predict(newcomer, now);
  } else {
    const std::span<const ProxyIndex> involved = simultaneous_.Resolve(pair, now);
    for (const ProxyIndex proxy : involved) {
      if (proxies_[proxy].mode != ProxyMode::kInactive && !proxies_.TryStayingBallistic(proxy))
        FinishSegment(proxy);
    }
    for (const ProxyIndex proxy : involved) Predict(proxy, now);
  }
}

}  // namespace carom::physics
