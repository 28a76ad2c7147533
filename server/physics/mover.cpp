// What happens to a particle at the end of a leg.

#include "server/physics/mover.h"

#include "server/physics/tolerances.h"

namespace carom::physics {
namespace {

// A move out of an overlap may be this many times the overlap. In a narrower wedge the sphere stays.
constexpr double kMaxSeparationRatio = 64;
constexpr int kMaxSeparationRounds = 8;

}  // namespace

Mover::Mover(const Scenery& scenery, const Flight& flight, Tick tick,
             const std::optional<EventFilter>& filter, std::vector<Impact>& impacts)
    : scenery_(scenery),
      flight_(flight),
      tick_(tick),
      filter_(filter),
      impacts_(impacts),
      slide_(scenery, flight) {}

Outcome Mover::Advance(Particle& particle) {
  particle_ = &particle;
  outcome_ = Outcome::kSamePath;
  work_ = 0;
  for (int legs = 0; particle.path.tick <= tick_ && outcome_ != Outcome::kRemoved; ++legs) {
    seconds_left_ = SecondsLeftAfterLeg();
    if (seconds_left_ < 0) break;
    Arrive();
    const bool clear = particle.leg.ending == Ending::kClear || particle.leg.ending == Ending::kCoasted;
    if (!clear) outcome_ = Outcome::kNewPath;

    if (geometry::LargestMagnitude(sphere_.centre) > kMaxCoordinate + 0.5) {
      ++counters_.lost;
      outcome_ = Outcome::kRemoved;
    } else if (seconds_left_ == 0) {
      WaitForNextTick(clear ? Ending::kClear : Ending::kUnknown);
    } else if (legs >= kMaxLegsPerTick || work_ >= kMaxWorkPerTick) {
      ++counters_.cut_short;
      outcome_ = Outcome::kNewPath;
      WaitForNextTick(Ending::kUnknown);
    } else if (clear || TryLoneBounce()) {
      PlanFlight();
    } else {
      MeetContacts();
      work_ += solver_.TakeWork() + slide_.TakeWork();
    }
  }
  return particle.expiry <= tick_ + 1 ? Outcome::kRemoved : outcome_;
}

double Mover::SecondsLeftAfterLeg() const {
  const Path& path = particle_->path;
  const double until_tick_end =
      static_cast<double>(tick_ + 1 - path.tick) * flight_.tick_seconds() - path.offset;
  return std::min(until_tick_end - particle_->leg.duration, flight_.tick_seconds());
}

void Mover::Arrive() {
  const Path& path = particle_->path;
  const Leg& leg = particle_->leg;
  geometry::Arc end;
  if (leg.ending == Ending::kSubstep) {
    end = slide_.Finish(leg.duration, particle_->body);
  } else if (leg.ending == Ending::kCoasted) {
    const auto ticks = static_cast<Tick>(std::llround(leg.duration / flight_.tick_seconds()));
    end = flight_.ArcAt(path, path.tick + ticks);
    seconds_left_ = path.tick + ticks == tick_ ? flight_.tick_seconds() : 0;
  } else {
    end = {path.arc.PositionAt(leg.duration), path.arc.VelocityAt(leg.duration)};
  }
  sphere_ = {end.position, particle_->body.radius, scenery_.ToleranceAt(end.position)};
  velocity_ = end.velocity;
}

void Mover::WaitForNextTick(Ending ending) {
  Path& path = particle_->path;
  const bool free = path.motion == Motion::kFree;
  const Vec3 acceleration =
      free ? flight_.Acceleration(velocity_, flight_.tick_seconds()) : path.arc.acceleration;
  path = {{sphere_.centre, velocity_, acceleration}, tick_ + 1, 0, path.motion};
  particle_->leg = {.ending = ending};
}

// A speed along the normal that is less than this may be part of a lasting contact.
double Mover::LastingSpeed(const geometry::Touch& touch, double restitution) const {
  const double rounding = kTangentAngle * geometry::LargestMagnitude(velocity_);
  const double pressing = MostPressing(touch, velocity_, flight_.Acceleration(velocity_, 0));
  return pressing == 0 ? rounding
                       : rounding + pressing * LastingSeconds(restitution, pressing, sphere_.tolerance);
}

// Nearly every impact is with one piece, and leaves it briskly: that needs no search and no solver.
bool Mover::TryLoneBounce() {
  const Leg& leg = particle_->leg;
  if (leg.ending != Ending::kLoneHit) return false;
  const Contact contact =
      scenery_.MakeContact(leg.collider, scenery_.Measure(leg.collider, leg.piece, sphere_), particle_->body);
  const geometry::Touch& touch = contact.touch;
  if (contact.response != Response::kBounce || std::abs(touch.gap) > kSunkShare * sphere_.tolerance)
    return false;

  const double closing = -glm::dot(velocity_, touch.normal);
  if (contact.restitution * closing <= 2 * LastingSpeed(touch, contact.restitution)) return false;

  const double change = (1 + contact.restitution) * closing;
  velocity_ = CapSpeed(velocity_ + change * touch.normal);
  Report(contact, change);
  return true;
}

void Mover::MeetContacts() {
  work_ += scenery_.Gather(sphere_, particle_->body, contacts_);
  LeaveOverlaps();
  if (TryCapture()) return;

  const Vec3 rebound = solver_.Bounce(contacts_, velocity_);
  for (std::size_t index = 0; index < contacts_.size(); ++index) {
    const double change = solver_.impulses()[index];
    if (change > 2 * LastingSpeed(contacts_[index].touch, 1)) Report(contacts_[index], change);
  }
  velocity_ = solver_.Settle(contacts_, rebound, flight_.Acceleration(rebound, 0), sphere_.tolerance);
  if (TryCapture()) return;

  const Vec3 pull = flight_.Acceleration(velocity_, seconds_left_);
  const Projection support = solver_.Support(contacts_, velocity_, pull);
  const auto is_flat = [&](const Push& push) { return contacts_[push.tag].touch.curvature.IsFlat(); };
  if (support.pushes.empty()) {
    PlanFlight();
  } else if (glm::length(velocity_) <= kStillSpeed &&
             glm::length(support.nearest) <= kBalancedShare * glm::length(pull)) {
    PlanStandstill(Motion::kResting);
  } else if (std::ranges::all_of(support.pushes, is_flat)) {
    PlanFlatSlide(support);
  } else {
    PlanCurvedSlide(support);
  }
}

// Moves a sphere that was placed in a surface, or has grazed into one, out of it. Its velocity stays.
void Mover::LeaveOverlaps() {
  for (int round = 0; round < kMaxSeparationRounds; ++round) {
    double depth = 0;
    for (const Contact& contact : contacts_) {
      if (!contact.hidden) depth = std::max(depth, -contact.touch.gap);
    }
    if (depth <= kSunkShare * sphere_.tolerance) return;

    const Projection move = solver_.Separate(contacts_);
    const double distance = glm::length(move.nearest);
    if (!move.feasible || distance > kMaxSeparationRatio * depth) return;
    // Whatever is not touched is further than a radius away, so only a long move could cross it.
    const bool short_move = distance < sphere_.radius / 4;
    const double share =
        short_move ? 1 : std::min(Sweep(Along({sphere_.centre, move.nearest}), 1).time(), 1.0);
    sphere_.centre += share * move.nearest;
    work_ += scenery_.Gather(sphere_, particle_->body, contacts_);
  }
}

// Sticks or absorbs the particle, if it touches a collider that does so and is not leaving it.
bool Mover::TryCapture() {
  const Contact* captor = nullptr;
  for (const Contact& contact : contacts_) {
    if (contact.response == Response::kBounce) continue;
    if (glm::dot(velocity_, contact.touch.normal) > kTangentAngle * glm::length(velocity_)) continue;
    if (captor == nullptr ||
        (contact.response == Response::kAbsorb && captor->response != Response::kAbsorb)) {
      captor = &contact;
    }
  }
  if (captor == nullptr) return false;

  Report(*captor, glm::length(velocity_));
  PlanStandstill(Motion::kStuck);
  particle_->leg.stuck_to = scenery_[captor->collider].id;
  if (captor->response == Response::kAbsorb) outcome_ = Outcome::kRemoved;
  return true;
}

void Mover::Report(const Contact& contact, double velocity_change) {
  ++counters_.impacts;
  if (!filter_) return;
  const auto& [id, collider] = scenery_[contact.collider];
  const geometry::Touch& touch = contact.touch;
  // Rounding must not put an event of this tick after one of the next.
  const double tick_end = static_cast<double>(tick_ + 1) * flight_.tick_seconds();
  const double tick_start = static_cast<double>(tick_) * flight_.tick_seconds();
  const Impact impact{.time = std::max(tick_end - seconds_left_, tick_start),
                      .particle = particle_->id,
                      .collider = id,
                      .triangle = collider.shape->IsMesh() ? std::optional(touch.piece) : std::nullopt,
                      .particle_group = particle_->body.group,
                      .collider_group = collider.group,
                      .position = sphere_.centre - (sphere_.radius + touch.gap) * touch.normal,
                      .normal = touch.normal,
                      .impulse = particle_->body.mass * velocity_change};
  if (filter_->Passes(impact)) impacts_.push_back(impact);
}

Tick NextDueTick(const Particle& particle, double tick_seconds, Tick earliest) {
  const Tick last = particle.expiry == kNever ? kNever : particle.expiry - 1;
  if (particle.leg.duration == geometry::kInfinity) return last;
  const auto ticks = static_cast<Tick>((particle.path.offset + particle.leg.duration) / tick_seconds);
  return std::min(std::max(particle.path.tick + ticks, earliest), last);
}

}  // namespace carom::physics
