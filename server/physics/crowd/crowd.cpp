#include "server/physics/crowd/crowd.h"

#include "server/physics/crowd/tuning.h"
#include "server/physics/parallel.h"

namespace carom::physics {
namespace {

constexpr std::size_t kRunSize = 1024;

bool IsAwake(const Member& member) {
  const Stretch& stretch = member.stretch;
  return member.role == Role::kPiled || stretch.end < geometry::kInfinity ||
         stretch.arc.velocity != Vec3{0} || stretch.arc.acceleration != Vec3{0};
}

}  // namespace

void Crowd::Begin(std::span<const Slot> slots) {
  members_.list.resize(slots.size());
  members_.progress.resize(slots.size());
  std::vector<Report> reports(RunCount(slots.size(), kRunSize));
  InRuns(slots.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    Mover mover(members_.context, reports[run]);
    for (std::size_t index = first; index < last; ++index)
      Enlist(static_cast<MemberIndex>(index), slots[index], mover);
  });
  report_ = {};
  for (const Report& report : reports) report_.Append(report);

  // One that has just come to rest may have done so in another.
  const bool changed = std::ranges::any_of(
      members_.progress, [](const Progress& progress) { return progress.outcome != Outcome::kSamePath; });
  stage_ = changed || std::ranges::any_of(members_.list, IsAwake) ? Stage::kOpening : Stage::kDone;
  window_ = members_.context.tick_seconds();
  end_ = 0;
}

void Crowd::Enlist(MemberIndex index, Slot slot, Mover& mover) {
  Particle& particle = members_.particles[slot];
  Member& member =
      members_[index] = {.radius = particle.body.radius, .slot = slot, .group = particle.body.group};
  members_.progress[index] = {};
  members_.Refresh(index, mover);
  if (particle.path.motion == Motion::kPiled) {
    member.role = Role::kPiled;
    member.stretch.end = geometry::kInfinity;
  } else if (particle.path.motion == Motion::kResting && particle.island() != ParticleId{}) {
    member.role = Role::kAsleep;
  } else if (member.stretch.end == 0) {
    // A leg that starts with the tick is planned here, where threads share the work.
    mover.FinishLeg(particle, members_.progress[index]);
    members_.Refresh(index, mover);
  }
}

bool Crowd::Continue(const std::function<bool()>& should_yield) {
  while (stage_ != Stage::kDone) {
    if (stage_ == Stage::kOpening) {
      OpenWindow();
      stage_ = pile_.Begin(neighbours_.pairs(), start_, end_) ? Stage::kSolving : Stage::kPredicting;
    } else if (stage_ == Stage::kSolving) {
      if (!pile_.Substep()) stage_ = Stage::kPredicting;
    } else if (stage_ == Stage::kPredicting) {
      timeline_.Begin(start_, end_);
      stage_ = Stage::kColliding;
    } else {
      if (!timeline_.Continue(should_yield)) return false;
      pile_.Finish();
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
    if (neighbours_.Find(start_, end_, window_ * kMaxWindows > tick_seconds)) break;
  }
  report_.counters.cut_short += neighbours_.overflows();
}

bool Crowd::Finish(Report& report, const std::function<void(Slot, Outcome)>& settle) {
  const Tick tick = members_.context.tick;
  bool awake = false;
  for (MemberIndex index = 0; index < members_.size(); ++index) {
    const Member& member = members_[index];
    Particle& particle = members_.ParticleOf(index);
    Progress& progress = members_.progress[index];
    awake = awake || IsAwake(member) || progress.outcome != Outcome::kSamePath;
    if (member.role == Role::kPiled) {
      particle.path = {{particle.path.arc.position, particle.path.arc.velocity}, tick + 1, 0, Motion::kPiled};
    }
    // Only one that the pile has just released has a leg left to finish.
    if (member.HasMover() && member.stretch.end < geometry::kInfinity) {
      mover_.Advance(particle, progress);
    } else {
      mover_.FinishTick(particle, progress);
    }
    members_.particles.SetDue(member.slot, NextDueTick(particle, members_.context.tick_seconds(), tick + 1));
    if (progress.outcome != Outcome::kSamePath) settle(member.slot, progress.outcome);
  }
  report.Append(report_);
  return awake;
}

}  // namespace carom::physics
