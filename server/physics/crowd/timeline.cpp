#include "server/physics/crowd/timeline.h"

#include <tuple>

#include "server/geometry/convex_sweep.h"
#include "server/physics/crowd/tuning.h"
#include "server/physics/parallel.h"
#include "server/physics/tolerances.h"

namespace carom::physics {
namespace {

constexpr std::size_t kRunSize = 1024;

constexpr double kClearTolerances = 8;

// About half a millisecond.
constexpr std::uint64_t kWorkBetweenYields = 10'000;

// A symmetric break has impacts at exactly the same instant. Falling back on the members makes the order
// total, and ends of legs go first, so that a meeting finds both on their new paths.
constexpr auto kLater = [](const auto& x, const auto& y) {
  if (x.time != y.time) return x.time > y.time;
  return std::tuple{x.a != x.b, x.a, x.b, x.version_a, x.version_b} >
         std::tuple{y.a != y.b, y.a, y.b, y.version_a, y.version_b};
};

// The pile will take these two up, so for the rest of the window they may sink into each other a little.
bool IsLeftToThePile(const Member& a, const Member& b) {
  return a.role != Role::kFree && b.role != Role::kFree;
}

// When a point on `arc` meets a ball about the origin. Anything beyond `duration` means not by then.
[[gnu::noinline]] double TimeToTouch(const geometry::Arc& arc, double radius, double tolerance,
                                     double duration) {
  // Most courses are straight, start well apart, and either hit or miss by more than a graze.
  const double clearly = kClearTolerances * tolerance;
  const double outer = radius + clearly;
  const double speed_squared = geometry::SquaredLength(arc.velocity);
  if (arc.acceleration == Vec3{0} && geometry::SquaredLength(arc.position) > outer * outer &&
      speed_squared > 0) {
    // From the nearest point, so that no large squares are subtracted.
    const double nearest = -glm::dot(arc.position, arc.velocity) / speed_squared;
    const double miss_squared = geometry::SquaredLength(arc.position + arc.velocity * nearest);
    if (nearest <= 0 || miss_squared > outer * outer) return geometry::kInfinity;
    if (const double inner = radius - clearly; inner > 0 && miss_squared < inner * inner)
      return nearest - std::sqrt((radius * radius - miss_squared) / speed_squared);
  }
  geometry::FirstHit hit(duration, 0);
  geometry::SweepConvex({arc, radius, tolerance, tolerance}, 0, 0, hit, [](const geometry::Sphere& sphere) {
    const double apart = glm::length(sphere.centre);
    const double curvature = 1 / apart;
    return geometry::Touch{.gap = apart - sphere.radius,
                           .normal = sphere.centre * curvature,
                           .curvature = {.across = curvature}};
  });
  return hit.time();
}

}  // namespace

// Most neighbours do not meet, so this finds that out with as little work as it can.
inline std::optional<Timeline::Entry> Timeline::PredictMeeting(MemberPair pair, const geometry::Arc& own,
                                                               double now) const {
  const Member& a = members_[pair.a];
  const Member& b = members_[pair.b];
  const geometry::Arc other = b.At(now);
  const geometry::Arc arc{own.position - other.position, own.velocity - other.velocity,
                          own.acceleration - other.acceleration};
  const double duration = std::min(std::min(a.stretch.end, b.stretch.end), end_) - now;
  const double radii = a.radius + b.radius;
  // The squared distance is never less than its tangent.
  const double approach = NegativePart(glm::dot(arc.position, arc.velocity)) +
                          NegativePart(glm::dot(arc.position, arc.acceleration)) * duration;
  if (geometry::SquaredLength(arc.position) + 2 * approach * duration > radii * radii || approach == 0 ||
      duration < 0)
    return std::nullopt;

  const auto can_yield = [](const Member& member) {
    return member.role == Role::kFree || member.role == Role::kJoining;
  };
  if (!(can_yield(a) || can_yield(b)) || a.role == Role::kGone || b.role == Role::kGone) return std::nullopt;
  const double seconds = TimeToTouch(arc, radii * (IsLeftToThePile(a, b) ? 1 - kPileGap : 1),
                                     members_.context.scenery.ToleranceAt(own.position), duration);
  if (seconds > duration) return std::nullopt;
  return Entry{std::min(now + seconds, end_), pair.a, pair.b, a.version, b.version};
}

void Timeline::Begin(const BroadPhase& broad_phase, double start, double end) {
  end_ = end;
  const std::span<const MemberPair> pairs = broad_phase.approaching();
  predicted_.resize(RunCount(pairs.size(), kRunSize));
  InRuns(pairs.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    std::vector<Entry> predicted = std::move(predicted_[run]);
    predicted.clear();
    members_.ForEachOf(pairs.subspan(first, last - first), [&](MemberPair pair) {
      if (const std::optional<Entry> entry = PredictMeeting(pair, members_[pair.a].At(start), start))
        predicted.push_back(*entry);
    });
    predicted_[run] = std::move(predicted);
  });
  foreseen_.clear();
  for (const std::vector<Entry>& predicted : predicted_)
    foreseen_.insert(foreseen_.end(), predicted.begin(), predicted.end());
  for (const MemberIndex member : broad_phase.ending()) {
    if (const std::optional<Entry> entry = PredictLegEnd(member)) foreseen_.push_back(*entry);
  }

  concerned_.clear();
  for (const Entry& entry : foreseen_) concerned_.insert(concerned_.end(), {entry.a, entry.b});
  SideBySide(
      foreseen_.size() > kRunSize, [&] { neighbours_.Prepare(concerned_); },
      [&] { std::ranges::sort(foreseen_, kLater); });
}

bool Timeline::Continue(const std::function<bool()>& should_yield) {
  while (!queue_.empty() || !foreseen_.empty()) {
    const auto [time, a, b, version_a, version_b] = Pop();
    if (members_[a].version != version_a || members_[b].version != version_b) continue;
    if (a == b) {
      FinishLeg(a, time);
      Predict(a, time);
    } else {
      Meet({a, b}, time);
    }
    if (work_ >= kWorkBetweenYields) {
      work_ = 0;
      if (should_yield && should_yield()) return false;
    }
  }
  return true;
}

Timeline::Entry Timeline::Pop() {
  const bool from_queue = foreseen_.empty() || (!queue_.empty() && kLater(foreseen_.back(), queue_.front()));
  if (from_queue) std::ranges::pop_heap(queue_, kLater);
  std::vector<Entry>& source = from_queue ? queue_ : foreseen_;
  const Entry entry = source.back();
  source.pop_back();
  if (!from_queue) Prefetch();
  return entry;
}

// Time order is no order in memory. Each stage fetches what the next one, two events later, will read.
void Timeline::Prefetch() const {
  const auto ahead = [&](std::size_t events, const auto& fetch) {
    if (events > foreseen_.size()) return;
    fetch(foreseen_[foreseen_.size() - events].a);
    fetch(foreseen_[foreseen_.size() - events].b);
  };
  ahead(6, [&](MemberIndex member) {
    FetchAll(members_[member]);
    neighbours_.PrefetchPlace(member);
    collision_.Prefetch(member);
  });
  ahead(4, [&](MemberIndex member) {
    neighbours_.PrefetchList(member);
    Fetch(members_[member].material);
  });
  ahead(2, [&](MemberIndex member) { neighbours_.PrefetchNeighbours(member); });
}

std::optional<Timeline::Entry> Timeline::PredictLegEnd(MemberIndex member) const {
  const Member& flying = members_[member];
  if (!flying.HasMover() || flying.stretch.end > end_) return std::nullopt;
  return Entry{flying.stretch.end, member, member, flying.version, flying.version};
}

[[gnu::noinline]] void Timeline::Push(const Entry& entry) {
  queue_.push_back(entry);
  std::ranges::push_heap(queue_, kLater);
}

void Timeline::FinishLeg(MemberIndex member, double now) {
  Particle& particle = members_.ParticleOf(member);
  Progress& progress = members_.progress[member];
  const std::uint64_t work_before = progress.work;
  mover_.FinishLeg(particle, progress);
  work_ += 1 + progress.work - work_before;
  members_.Refresh(member, mover_);
  // Out of budget, it cannot answer a blow; the pile can.
  const bool waits = particle.path.tick > members_.context.tick && now < members_.context.tick_seconds();
  if (waits && members_[member].HasMover() && !particle.IsStuck()) members_.Freeze(member, mover_, now);
}

[[gnu::flatten]] void Timeline::Predict(MemberIndex member, double now) {
  if (members_[member].role == Role::kGone) return;
  if (const std::optional<Entry> entry = PredictLegEnd(member)) Push(*entry);
  if (now >= end_) return;
  std::uint64_t work = neighbours_.Follow(member, now);
  const geometry::Arc own = members_[member].At(now);
  neighbours_.ForEach(member, [&](MemberIndex other) {
    ++work;
    if (const std::optional<Entry> entry = PredictMeeting({member, other}, own, now)) Push(*entry);
  });
  work_ += work;
  // The budget of legs bounds what little there is otherwise, and the progress is far off in memory.
  if (work <= kMaxNeighbours) return;
  members_.progress[member].work += work;
  // Only its Mover can make it wait once the budget is spent.
  if (members_.progress[member].work > kMaxWorkPerTick / 2) members_[member].in_plain_flight = false;
}

void Timeline::Meet(MemberPair pair, double now) {
  const Member& a = members_[pair.a];
  const Member& b = members_[pair.b];
  const Vec3 position = a.At(now).position;
  const double gap = glm::distance(position, b.At(now).position) - a.radius - b.radius;
  if (gap > members_.context.scenery.ToleranceAt(position)) {
    // A sweep that ran out of steps on the way.
    if (const std::optional<Entry> entry = PredictMeeting(pair, a.At(now), now)) Push(*entry);
  } else if (IsLeftToThePile(a, b)) {
    for (const MemberIndex member : {pair.a, pair.b}) {
      if (members_[member].role != Role::kJoining) continue;
      members_.Freeze(member, mover_, now);
      Predict(member, now);
    }
  } else if (a.IsInPile() || b.IsInPile()) {
    const MemberIndex newcomer = a.IsInPile() ? pair.b : pair.a;
    members_.GiveToPile(newcomer, Role::kJoining);
    ++members_[newcomer].version;
    Predict(newcomer, now);
  } else {
    const std::span<const MemberIndex> involved = collision_.Resolve(pair, now);
    for (const MemberIndex member : involved) {
      if (members_[member].role != Role::kGone && !members_.TryFlyingOn(member)) FinishLeg(member, now);
    }
    for (const MemberIndex member : involved) Predict(member, now);
  }
}

}  // namespace carom::physics
