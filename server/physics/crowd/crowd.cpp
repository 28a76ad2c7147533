#include "server/physics/crowd/crowd.h"

#include "server/physics/crowd/tuning.h"
#include "server/physics/crowd/typical.h"
#include "server/physics/parallel.h"
#include "server/physics/tick_digest.h"

namespace carom::physics {
namespace {

constexpr std::size_t kRunSize = 1024;
constexpr std::size_t kPrefetchDistance = 12;

}  // namespace

void Crowd::Begin(std::span<const Slot> slots, std::span<const Slot> due) {
  members_.may_pile = false;
  members_.list.resize(slots.size());
  members_.touched.resize(slots.size());
  members_.progress.resize(slots.size());
  const double tick_seconds = members_.context.tick_seconds();
  broad_phase_.BeginTracks(
      0, tick_seconds, Typical(slots.size(), [&](std::size_t index) {
        return mover_.StretchOf(members_.particles.Read(slots[index])).arc.Travel(tick_seconds);
      }));
  std::vector<Report> reports(RunCount(slots.size(), BroadPhase::kTrackRun));
  std::atomic<bool> awake = false;
  InRuns(slots.size(), BroadPhase::kTrackRun, [&](std::size_t run, std::size_t first, std::size_t last) {
    Mover mover(members_.context, reports[run]);
    if (members_.Enlist(first, slots.subspan(first, last - first), due, mover)) awake = true;
    broad_phase_.Retrack(run, first, last);
  });
  report_ = {};
  for (const Report& report : reports) report_.Append(report);

  began_awake_ = awake;
  stage_ = began_awake_ ? Stage::kOpening : Stage::kDone;
  window_ = tick_seconds;
  end_ = 0;
}

bool Crowd::Continue(const std::function<bool()>& should_yield) {
  while (stage_ != Stage::kDone) {
    if (stage_ == Stage::kOpening) {
      OpenWindow();
      // In a gas, one pass over the pairs serves both to predict and to show that no pile is forming.
      if (!members_.may_pile && !timeline_.Foresee(broad_phase_, start_, end_)) {
        pile_.SitOut(end_);
        stage_ = Stage::kRehearsing;
      } else {
        stage_ = pile_.Begin(start_, end_) ? Stage::kSolving : Stage::kPredicting;
      }
    } else if (stage_ == Stage::kSolving) {
      if (!pile_.Substep()) stage_ = Stage::kPredicting;
    } else if (stage_ == Stage::kPredicting) {
      timeline_.Foresee(broad_phase_, start_, end_);
      stage_ = Stage::kRehearsing;
    } else if (stage_ == Stage::kRehearsing) {
      timeline_.Begin();
      stage_ = Stage::kColliding;
    } else {
      if (!timeline_.Continue(should_yield)) return false;
      pile_.Finish();
      report_.counters.CutShort(Shortfall::kNeighbours, broad_phase_.overflows() + neighbours_.overflows());
      stage_ = end_ < members_.context.tick_seconds() ? Stage::kOpening : Stage::kDone;
    }
    if (stage_ != Stage::kDone && should_yield && should_yield()) return false;
  }
  return true;
}

void Crowd::OpenWindow() {
  const double tick_seconds = members_.context.tick_seconds();
  start_ = end_;
  for (;; window_ /= 2) {
    end_ = start_ + 1.5 * window_ > tick_seconds ? tick_seconds : start_ + window_;
    if (broad_phase_.Open(start_, end_, window_ * kMaxWindows > tick_seconds)) break;
  }
  neighbours_.Begin(end_);
}

bool Crowd::Finish(Report& report, const std::function<void(Slot, Outcome)>& settle) {
  struct Run {
    Report report;
    std::vector<std::pair<Slot, Outcome>> outcomes;
  };
  std::vector<Run> runs(RunCount(members_.size(), kRunSize));
  InRuns(members_.size(), kRunSize, [&](std::size_t index, std::size_t first, std::size_t last) {
    std::array<MemberIndex, kRunSize> touched;
    std::size_t count = 0;
    for (auto member = static_cast<MemberIndex>(first); member < last; ++member) {
      touched[count] = member;
      count += members_.touched[member];
    }
    Run run;
    run.outcomes.reserve(count);
    Mover mover(members_.context, run.report);
    for (std::size_t next = 0; next < count; ++next) {
      if (next + kPrefetchDistance < count) {
        FetchAll(members_[touched[next + kPrefetchDistance]]);
        FetchAll(members_.progress[touched[next + kPrefetchDistance]]);
      }
      if (next + kPrefetchDistance / 2 < count)
        members_.particles.Prefetch(members_[touched[next + kPrefetchDistance / 2]].slot);
      Dismiss(touched[next], mover, run.report);
      const Outcome outcome = std::exchange(members_.progress[touched[next]], {}).outcome;
      if (outcome != Outcome::kSamePath) run.outcomes.emplace_back(members_[touched[next]].slot, outcome);
    }
    runs[index] = std::move(run);
  });
  report.Append(report_);
  for (const Run& run : runs) {
    report.Append(run.report);
    for (const auto& [slot, outcome] : run.outcomes) settle(slot, outcome);
  }
  return began_awake_ || std::ranges::any_of(runs, [](const Run& run) { return !run.outcomes.empty(); });
}

void Crowd::Dismiss(MemberIndex index, Mover& mover, Report& report) {
  const Member& member = members_[index];
  const TickContext& context = members_.context;
  Particle& particle = members_.ParticleOf(index);
  if (member.role == Role::kPiled) {
    particle.path = {
        {particle.path.arc.position, particle.path.arc.velocity}, context.tick + 1, 0, Motion::kPiled};
  }
  // One that has just been struck, or released by the pile, still has a leg of no length to finish.
  mover.Advance(particle, members_.progress[index]);
  members_.particles.SetDue(member.slot, NextDueTick(particle, context.tick_seconds(), context.tick + 1));
  report.digest += Mix(particle, members_.progress[index]);
}

}  // namespace carom::physics
