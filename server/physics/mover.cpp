// The chain of legs.

#include "server/physics/mover.h"

#include "server/physics/sensing.h"
#include "server/physics/tolerances.h"

namespace carom::physics {

Mover::Mover(const TickContext& context, Report& report)
    : context_(context),
      scenery_(context.scenery),
      flight_(context.flight),
      tick_(context.tick),
      tick_seconds_(context.tick_seconds()),
      report_(report),
      solver_(context.flight) {}

[[gnu::flatten]] void Mover::Advance(Particle& particle, Progress& progress) {
  while (progress.outcome != Outcome::kRemoved && SecondsLeftAfterLeg(particle) >= 0)
    FinishLeg(particle, progress);
  FinishTick(particle, progress);
}

void Mover::FinishLeg(Particle& particle, Progress& progress) {
  particle_ = &particle;
  progress_ = &progress;
  seconds_left_ = SecondsLeftAfterLeg(particle);
  Arrive();
  if (progress.outcome == Outcome::kRemoved) return;
  const bool clear = particle.leg.ending == Ending::kClear || particle.leg.ending == Ending::kCoasted;
  if (!clear || flight_.is_integrated()) progress.outcome = Outcome::kNewPath;

  if (geometry::LargestMagnitude(sphere_.centre) > kMaxCoordinate + 0.5) {
    ++report_.counters.lost;
    progress.outcome = Outcome::kRemoved;
  } else if (seconds_left_ == 0) {
    WaitForNextTick(clear ? Ending::kClear : Ending::kUnknown);
  } else if (++progress.legs > kMaxLegsPerTick || progress.work >= kMaxWorkPerTick) {
    RunOutOfBudget();
  } else if (particle.IsStuck()) {
    PlanRide();
  } else if (clear || TryLoneBounce()) {
    PlanFlight();
  } else {
    MeetContacts();
    progress.work += solver_.TakeWork();
  }
}

void Mover::FinishTick(Particle& particle, Progress& progress) {
  if (scenery_.has_sensors() && progress.outcome != Outcome::kRemoved && particle.path.tick <= tick_) {
    const Stretch last = StretchOf(particle);
    if (!Sense(context_, particle, last.arc, last.start, tick_seconds_ - last.start, report_,
               progress.work)) {
      progress.outcome = Outcome::kRemoved;
    }
  }
  if (particle.expiry() <= tick_ + 1) progress.outcome = Outcome::kRemoved;
}

void Mover::Interrupt(Particle& particle, Progress& progress, double time) {
  particle_ = &particle;
  progress_ = &progress;
  Path& path = particle.path;
  Leg& leg = particle.leg;
  const Stretch stretch = StretchOf(particle);
  const bool in_flight = path.motion == flight_.motion() && leg.ending != Ending::kUnknown;
  if (path.tick > tick_) {
    path.arc.acceleration = Vec3{0};
    leg.duration = 0;
  } else {
    path.arc = stretch.arc;
    leg.duration = std::max(time - stretch.start, 0.0);
  }
  path.tick = tick_;
  path.offset = stretch.start;
  if (leg.ending != Ending::kSubstep) leg.ending = Ending::kUnknown;
  seconds_left_ = tick_seconds_ - time;
  Arrive();

  path = {{sphere_.centre, velocity_, Vec3{0}},
          tick_,
          time,
          IsStill(path.motion) ? Motion::kSliding : path.motion};
  leg = {.stuck_to = leg.stuck_to, .ending = in_flight ? Ending::kClear : Ending::kUnknown};
  progress.interrupted = true;
  if (progress.outcome != Outcome::kRemoved) progress.outcome = Outcome::kNewPath;
}

void Mover::Arrive() {
  const Path& path = particle_->path;
  const Leg& leg = particle_->leg;
  progress_->arrived = true;
  geometry::Arc end;
  if (leg.ending == Ending::kSubstep) {
    end = progress_->slide->Finish(leg.duration, Asking());
    end.velocity = geometry::Shortened(end.velocity, kMaxPushedSpeed);
    progress_->work += progress_->slide->TakeWork();
  } else if (leg.ending == Ending::kCoasted) {
    const auto ticks = static_cast<Tick>(std::llround(leg.duration / tick_seconds_));
    end = flight_.ArcAt(path, path.tick + ticks);
    seconds_left_ = path.tick + ticks == tick_ ? tick_seconds_ : 0;
  } else {
    end = path.arc.From(leg.duration);
  }
  if (progress_->spin_rate != Vec3{0})
    SetSpin(particle_->spin + std::exchange(progress_->spin_rate, Vec3{0}) * leg.duration);
  sphere_ = {end.position, particle_->body.radius, scenery_.ToleranceAt(end.position)};
  velocity_ = end.velocity;

  if (!scenery_.has_sensors()) return;
  const Stretch flown = StretchOf(*particle_);
  if (!Sense(context_, *particle_, flown.arc, flown.start, std::max(Now() - flown.start, 0.0), report_,
             progress_->work)) {
    progress_->outcome = Outcome::kRemoved;
  }
}

void Mover::WaitForNextTick(Ending ending) {
  Path& path = particle_->path;
  const bool flying = path.motion == flight_.motion() && !particle_->IsStuck();
  path = {{sphere_.centre, velocity_, flying ? Pull(tick_seconds_) : path.arc.acceleration},
          tick_ + 1,
          0,
          path.motion};
  particle_->leg = {.stuck_to = particle_->leg.stuck_to, .ending = ending};
}

void Mover::RunOutOfBudget() {
  report_.counters.CutShort(Shortfall::kFlight);
  progress_->outcome = Outcome::kNewPath;
  // A surface that closes in on the particle will not wait with it.
  if (scenery_.has_driven()) {
    const double speed = scenery_.SurfaceSpeedNear(sphere_.centre, sphere_.radius);
    scenery_.Gather(sphere_, Asking(), contacts_, speed * seconds_left_);
    for (const Contact& contact : contacts_) {
      if (contact.moving && contact.touch.gap < contact.Advance() * seconds_left_) Pinch(contact);
    }
  }
  WaitForNextTick(Ending::kUnknown);
}

}  // namespace carom::physics
