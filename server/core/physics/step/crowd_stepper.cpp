#include "server/core/physics/step/crowd_stepper.h"

#include "server/core/base/assert.h"
#include "server/core/physics/crowd/sampling.h"
#include "server/core/physics/crowd/tuning.h"
#include "server/core/physics/execution/parallel.h"
#include "server/core/physics/step/tick_digest.h"

namespace carom::physics {
namespace {

constexpr std::size_t kWriteBacksPerRun = 1024;
constexpr std::size_t kWriteBacksAhead = 12;

// What a window and a substep cost beyond their proxies, in the units of kCrowdWork.
constexpr std::uint64_t kWindowWork = 100;
constexpr std::uint64_t kWindowWorkPerProxy = 4;
constexpr std::uint64_t kSubstepWork = 10;

// A longer window is tried after so many short ones, since a try that fails costs a search.
constexpr int kShortWindowsBeforeGrowth = 4;

}  // namespace

void CrowdStepper::Begin(std::span<const Slot> due) {
  const std::span<const Slot> slots = selection_.slots();
  CAROM_ASSERT(stage_ == Stage::kDone && std::ranges::is_sorted(slots) && std::ranges::includes(slots, due));
  proxies_.may_pile = false;
  proxies_.list.resize(slots.size());
  proxies_.touched.resize(slots.size());
  proxies_.progress.resize(slots.size());
  const double tick_seconds = proxies_.context.tick_seconds();
  broad_phase_.BeginBounds(
      0, tick_seconds, Typical(slots.size(), [&](std::size_t index) {
        return integrator_.TickSegmentOf(proxies_.particles.Read(slots[index])).arc.Travel(tick_seconds);
      }));
  ScratchVector<Report> reports(RunCount(slots.size(), BroadPhase::kBoundsPerRun));
  std::atomic<bool> awake = false;
  InRuns(slots.size(), BroadPhase::kBoundsPerRun, [&](std::size_t run, std::size_t first, std::size_t last) {
    SweptIntegrator integrator(proxies_.context, reports[run]);
    if (proxies_.Load(first, slots.subspan(first, last - first), due, integrator)) awake = true;
    broad_phase_.UpdateBounds(run, first, last);
  });
  for (const Report& report : reports) report_.Append(report);

  began_awake_ = awake || parts_.IsAnyMoving();
  stage_ = began_awake_ ? Stage::kOpening : Stage::kWritingBack;
  window_ = tick_seconds;
  now_ = 0;
  short_windows_ = 0;
  work_ = 0;
}

bool CrowdStepper::Continue(const std::function<bool()>& should_yield) {
  while (stage_ != Stage::kDone) {
    if (stage_ == Stage::kOpening) {
      OpenWindow();
    } else if (stage_ == Stage::kColliding) {
      if (!Collide(should_yield)) return false;
    } else if (stage_ == Stage::kSolving) {
      Solve();
    } else if (stage_ == Stage::kClosing) {
      CloseWindow();
    } else {
      WriteBackAll();
    }
    if (selection_.is_lacking()) break;
    if (stage_ < Stage::kWritingBack && should_yield && should_yield()) return false;
  }
  return true;
}

void CrowdStepper::OpenWindow() {
  const double tick_seconds = proxies_.context.tick_seconds();
  for (;; window_ /= 2) {
    end_ = now_ + 1.5 * window_ > tick_seconds ? tick_seconds : now_ + window_;
    if (broad_phase_.Open(now_, end_)) break;
  }
  CAROM_ASSERT(now_ >= 0 && now_ <= end_ && end_ <= tick_seconds);
  neighbours_.Begin(end_);
  work_ += kWindowWork + kWindowWorkPerProxy * proxies_.size() + broad_phase_.approaching().size();

  // In a gas, one pass over the pairs serves both to predict and to show that no pile is forming.
  if (!proxies_.may_pile && !scheduler_.PredictImpacts(broad_phase_, now_, end_)) {
    solver_.BeginEmpty(end_);
  } else {
    membership_.AddTouching(now_, end_);
    selection_.RequireIslands(membership_.TakeWoken());
    if (selection_.is_lacking()) return;
    solver_.Begin(broad_phase_, now_, end_);
    scheduler_.PredictImpacts(broad_phase_, now_, end_);
  }
  boundary_.Begin(end_);
  scheduler_.Begin();
  stage_ = Stage::kColliding;
}

// Brings the free proxies up to the pile, or with no pile as far as they get.
bool CrowdStepper::Collide(const std::function<bool()>& should_yield) {
  const double until = solver_.is_running() ? solver_.now() : end_;
  const ImpactScheduler::Stop stop = scheduler_.Continue(now_, until, !solver_.is_running(), should_yield);
  if (stop == ImpactScheduler::Stop::kYielded) return false;
  now_ = stop == ImpactScheduler::Stop::kArrived ? until : scheduler_.time();
  const bool goes_on = now_ < end_ && !neighbours_.is_too_long() && !MustEndTickEarly() &&
                       parts_.disturbed.empty() && (solver_.is_running() || neighbours_.HasRoomFor(0));
  stage_ = goes_on ? Stage::kSolving : Stage::kClosing;
  return true;
}

void CrowdStepper::Solve() {
  bool goes_on = boundary_.Admit(now_);
  if (goes_on && solver_.is_running()) {
    solver_.TakeParts();
    goes_on = parts_.disturbed.empty();
  }
  if (goes_on && solver_.is_running()) {
    solver_.BeginSubstep();
    boundary_.AdmitNearby(now_);
    solver_.FinishSubstep();
  }
  work_ += kSubstepWork + solver_.bodies().size();
  stage_ = goes_on ? Stage::kColliding : Stage::kClosing;
}

void CrowdStepper::CloseWindow() {
  membership_.Finish(now_);
  membership_.WakePilesOf(boundary_.disturbed(), now_);
  report_.counters.CutShort(Shortfall::kNeighbours, broad_phase_.overflows() + neighbours_.overflows());

  short_windows_ = broad_phase_.IsShort() ? short_windows_ + 1 : 0;
  if (neighbours_.is_too_long()) {
    window_ /= 2;
    short_windows_ = 0;
  } else if (short_windows_ == kShortWindowsBeforeGrowth) {
    window_ = std::min(2 * window_, proxies_.context.tick_seconds());
    short_windows_ = 0;
  }
  RequireWhatWasReached();
  const bool has_time_left = now_ < proxies_.context.tick_seconds();
  if (has_time_left && MustEndTickEarly()) FreezeUntilNextTick();
  stage_ = has_time_left && !MustEndTickEarly() ? Stage::kOpening : Stage::kWritingBack;
}

void CrowdStepper::RequireWhatWasReached() {
  // A ball that is carried has left its reach, and the budget is that of the whole crowd.
  if (MustEndTickEarly()) selection_.RequireAll();
  selection_.RequireIslands(membership_.TakeWoken());
  selection_.RequireAroundParts();
  // This spares a whole crowd a pass over its proxies.
  if (selection_.has_all()) return;
  for (ProxyIndex index = 0; index < proxies_.size(); ++index) {
    if (proxies_[index].IsAwake() || proxies_[index].version > 1)
      selection_.Require(broad_phase_.BoundOf(index).Within(Closeness::kReach));
  }
  for (const auto& [index, reach] : neighbours_.widened()) selection_.Require(reach);
}

// Whether the whole crowd must wait for the next tick: its budget is spent, or a collider has carried one
// proxy off, beside which the others must keep their places.
bool CrowdStepper::MustEndTickEarly() const {
  return scheduler_.has_carried() || work_ > kCrowdWork + kCrowdWorkPerProxy * proxies_.size();
}

void CrowdStepper::FreezeUntilNextTick() {
  parts_.Halt(now_);
  for (ProxyIndex index = 0; index < proxies_.size(); ++index) {
    const ProxyMode mode = proxies_[index].mode;
    if (mode != ProxyMode::kFree && mode != ProxyMode::kPiled) continue;
    Particle& particle = proxies_.ParticleOf(index);
    integrator_.Interrupt(particle, proxies_.progress[index], now_);
    if (proxies_.progress[index].change != PathChange::kRemoved)
      integrator_.FreezeUntilNextTick(particle, proxies_.progress[index]);
    proxies_.touched[index] = 1;
  }
}

void CrowdStepper::WriteBackAll() {
  write_backs_.resize(RunCount(proxies_.size(), kWriteBacksPerRun));
  InRuns(proxies_.size(), kWriteBacksPerRun, [&](std::size_t index, std::size_t first, std::size_t last) {
    std::array<ProxyIndex, kWriteBacksPerRun> touched;
    std::size_t count = 0;
    for (auto proxy = static_cast<ProxyIndex>(first); proxy < last; ++proxy) {
      touched[count] = proxy;
      count += proxies_.touched[proxy];
    }
    WriteBackResult run;
    run.changes.reserve(count);
    SweptIntegrator integrator(proxies_.context, run.report);
    for (std::size_t next = 0; next < count; ++next) {
      if (next + kWriteBacksAhead < count) {
        FetchAll(proxies_[touched[next + kWriteBacksAhead]]);
        FetchAll(proxies_.progress[touched[next + kWriteBacksAhead]]);
      }
      if (next + kWriteBacksAhead / 2 < count)
        proxies_.particles.Prefetch(proxies_[touched[next + kWriteBacksAhead / 2]].slot);
      WriteBack(touched[next], integrator, run.report);
      const PathChange change = std::exchange(proxies_.progress[touched[next]], {}).change;
      if (change != PathChange::kSamePath) run.changes.emplace_back(proxies_[touched[next]].slot, change);
    }
    write_backs_[index] = std::move(run);
  });
  stage_ = Stage::kDone;
}

bool CrowdStepper::Finish(Report& report, const std::function<void(Slot, PathChange)>& commit) {
  CAROM_ASSERT(stage_ == Stage::kDone);
  report.Append(std::exchange(report_, {}));
  bool may_be_awake = began_awake_;
  for (const WriteBackResult& run : write_backs_) {
    report.Append(run.report);
    for (const auto& [slot, change] : run.changes) commit(slot, change);
    may_be_awake |= !run.changes.empty();
  }
  write_backs_.clear();
  return may_be_awake;
}

void CrowdStepper::WriteBack(ProxyIndex index, SweptIntegrator& integrator, Report& report) {
  const BallProxy& proxy = proxies_[index];
  const TickContext& context = proxies_.context;
  Particle& particle = proxies_.ParticleOf(index);
  if (proxy.mode == ProxyMode::kPiled && particle.path.tick == context.tick) {
    particle.path = {
        {particle.path.arc.position, particle.path.arc.velocity}, context.tick + 1, 0, Motion::kPiled};
  }
  // A ball that has just been struck, or released by the pile, still has a segment of no length to finish.
  integrator.Advance(particle, proxies_.progress[index]);
  proxies_.particles.SetDue(proxy.slot, NextDueTick(particle, context.tick_seconds(), context.tick + 1));
  report.digest += Mix(particle, proxies_.progress[index]);
}

}  // namespace carom::physics
