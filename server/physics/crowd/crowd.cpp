#include "server/physics/crowd/crowd.h"

#include <numeric>

#include "server/physics/crowd/tuning.h"
#include "server/physics/parallel.h"
#include "server/physics/tick_digest.h"

namespace carom::physics {
namespace {

constexpr std::size_t kRunSize = 1024;
constexpr std::size_t kPrefetchDistance = 8;

// Members are sorted into about this many to a box.
constexpr std::size_t kMembersPerBox = 8;

bool IsAwake(const Member& member) {
  const Stretch& stretch = member.stretch;
  return member.role == Role::kPiled || stretch.end < geometry::kInfinity ||
         stretch.arc.velocity != Vec3{0} || stretch.arc.acceleration != Vec3{0};
}

}  // namespace

void Crowd::Begin(std::span<const Slot> slots) {
  SortBySpace(slots);
  members_.may_pile = false;
  members_.list.resize(slots.size());
  members_.progress.resize(slots.size());
  std::vector<Report> reports(RunCount(slots.size(), kRunSize));
  InRuns(slots.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    Mover mover(members_.context, reports[run]);
    for (std::size_t index = first; index < last; ++index) {
      if (index + kPrefetchDistance < last)
        members_.particles.Prefetch(sorted_slots_[index + kPrefetchDistance]);
      Enlist(static_cast<MemberIndex>(index), sorted_slots_[index], mover);
    }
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

// A large crowd does not fit in the cache, and most of the work is on neighbours.
void Crowd::SortBySpace(std::span<const Slot> slots) {
  places_.resize(slots.size());
  InRuns(slots.size(), kRunSize, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    for (std::size_t index = first; index < last; ++index) {
      if (index + kPrefetchDistance < last)
        Fetch(&members_.particles.Read(slots[index + kPrefetchDistance]).path.tick);
      places_[index] =
          members_.context.flight.ArcAt(members_.particles.Read(slots[index]).path, members_.context.tick)
              .position;
    }
  });
  glm::vec3 low = places_[0];
  glm::vec3 high = low;
  for (const glm::vec3& place : places_) {
    low = glm::min(low, place);
    high = glm::max(high, place);
  }
  std::uint32_t side = 1;
  while (std::size_t{side} * side * side * kMembersPerBox < slots.size()) ++side;
  const glm::vec3 scale =
      (static_cast<float>(side) - 0.5F) / glm::max(high - low, static_cast<float>(kMinRadius));
  boxes_.resize(slots.size());
  InRuns(slots.size(), kRunSize, [&](std::size_t /*run*/, std::size_t first, std::size_t last) {
    for (std::size_t index = first; index < last; ++index) {
      const glm::uvec3 box((places_[index] - low) * scale);
      boxes_[index] = box.x + side * (box.y + side * box.z);
    }
  });

  std::vector<std::uint32_t> starts(std::size_t{side} * side * side + 1);
  for (const std::uint32_t box : boxes_) ++starts[box + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  sorted_slots_.resize(slots.size());
  for (std::size_t index = 0; index < slots.size(); ++index)
    sorted_slots_[starts[boxes_[index]]++] = slots[index];
}

void Crowd::Enlist(MemberIndex index, Slot slot, Mover& mover) {
  const Particle& particle = members_.particles.Read(slot);
  Member& member = members_[index] = {.radius = particle.body.radius,
                                      .slot = slot,
                                      .group = particle.body.group,
                                      .expires = particle.expiry <= members_.context.tick + 1};
  members_.particles.SetDue(
      slot, NextDueTick(particle, members_.context.tick_seconds(), members_.context.tick + 1));
  members_.progress[index] = {};
  members_.Refresh(index, mover);
  if (particle.path.motion == Motion::kPiled) {
    members_.GiveToPile(index, Role::kPiled);
    member.stretch.end = geometry::kInfinity;
  } else if (particle.path.motion == Motion::kResting && particle.island() != ParticleId{}) {
    member.role = Role::kAsleep;
  } else if (member.stretch.end == 0) {
    // A leg that starts with the tick is planned here, where threads share the work.
    mover.FinishLeg(members_.particles[slot], members_.progress[index]);
    members_.Refresh(index, mover);
  }
}

bool Crowd::Continue(const std::function<bool()>& should_yield) {
  while (stage_ != Stage::kDone) {
    if (stage_ == Stage::kOpening) {
      OpenWindow();
      stage_ = pile_.Begin(neighbours_, start_, end_) ? Stage::kSolving : Stage::kPredicting;
    } else if (stage_ == Stage::kSolving) {
      if (!pile_.Substep()) stage_ = Stage::kPredicting;
    } else if (stage_ == Stage::kPredicting) {
      timeline_.Begin(start_, end_);
      stage_ = Stage::kColliding;
    } else {
      if (!timeline_.Continue(should_yield)) return false;
      pile_.Finish();
      report_.counters.cut_short += neighbours_.overflows();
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
}

bool Crowd::Finish(Report& report, const std::function<void(Slot, Outcome)>& settle) {
  std::vector<Report> reports(RunCount(members_.size(), kRunSize));
  std::atomic<bool> awake = false;
  InRuns(members_.size(), kRunSize, [&](std::size_t run, std::size_t first, std::size_t last) {
    Mover mover(members_.context, reports[run]);
    bool any_awake = false;
    for (std::size_t index = first; index < last; ++index) {
      if (index + kPrefetchDistance < last && NeedsDismissal(members_[index + kPrefetchDistance])) {
        members_.particles.Prefetch(members_[index + kPrefetchDistance].slot);
      }
      if (NeedsDismissal(members_[index])) Dismiss(static_cast<MemberIndex>(index), mover, reports[run]);
      any_awake =
          any_awake || IsAwake(members_[index]) || members_.progress[index].outcome != Outcome::kSamePath;
    }
    if (any_awake) awake = true;
  });
  report.Append(report_);
  for (const Report& part : reports) report.Append(part);
  for (std::size_t index = 0; index < members_.size(); ++index) {
    if (const Outcome outcome = members_.progress[index].outcome; outcome != Outcome::kSamePath)
      settle(sorted_slots_[index], outcome);
  }
  return awake;
}

// Most members just fly through the tick, and their particles need not be read again.
bool Crowd::NeedsDismissal(const Member& member) const {
  return member.version > 1 || member.role == Role::kPiled || member.expires ||
         members_.context.scenery.has_sensors();
}

void Crowd::Dismiss(MemberIndex index, Mover& mover, Report& report) {
  const Member& member = members_[index];
  const TickContext& context = members_.context;
  Particle& particle = members_.ParticleOf(index);
  if (member.role == Role::kPiled) {
    particle.path = {
        {particle.path.arc.position, particle.path.arc.velocity}, context.tick + 1, 0, Motion::kPiled};
  }
  // One that the pile has just released still has a leg of no length to finish.
  mover.Advance(particle, members_.progress[index]);
  members_.particles.SetDue(member.slot, NextDueTick(particle, context.tick_seconds(), context.tick + 1));
  report.digest += Mix(particle, members_.progress[index]);
}

}  // namespace carom::physics
