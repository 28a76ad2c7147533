#include "server/core/physics/queries.h"

#include "server/core/geometry/convex_sweep.h"
#include "server/core/physics/model/tolerances.h"
#include "server/core/physics/state/world_state.h"
#include "server/core/physics/sweep/contact_solver.h"

namespace carom::physics {
namespace {

ColliderSet HeldStill(const WorldState& world, bool sensors_are_solid) {
  ColliderSet still;
  for (const auto& [id, placed] : world.colliders) {
    Collider& collider = still[id].collider = placed.collider;
    collider.pose = placed.MotionAt(world.tick, world.flight.tick_seconds()).pose;
    collider.joint.reset();
    if (sensors_are_solid) collider.sensor = false;
  }
  return still;
}

geometry::Touch MeasureBall(const Vec3& centre, double radius, const geometry::Sphere& sphere) {
  const double distance = std::max(glm::distance(sphere.centre, centre), sphere.tolerance);
  return {.gap = distance - radius - sphere.radius,
          .normal = (sphere.centre - centre) / distance,
          .curvature = {.across = 1 / distance}};
}

}  // namespace

Queries::Queries(const World& world)
    : world_(world.state()),
      colliders_(HeldStill(world_, false), world_.rules, world_.flight.space()),
      everything_(HeldStill(world_, true), {}, world_.flight.space()) {}

void Queries::ListParticles() {
  if (ball_tree_) return;
  for (Slot slot = 0; slot < world_.particles.slot_count(); ++slot) {
    if (world_.particles.IsOccupied(slot))
      balls_.push_back({world_.flight.ArcAt(world_.particles[slot].path, world_.tick).position, slot});
  }
  ball_tree_.emplace(static_cast<std::uint32_t>(balls_.size()), [&](std::uint32_t index) {
    const auto& [centre, slot] = balls_[index];
    return geometry::Bounds{centre, centre}.Padded(world_.particles[slot].body.radius);
  });
}

std::optional<std::pair<double, Queries::Ball>> Queries::SweepParticles(const geometry::MovingSphere& sphere,
                                                                        const Probe& probe, double limit) {
  ListParticles();
  std::optional<std::pair<double, Ball>> first;
  world_.flight.space().ForEachShift([&](const Vec3& shift) {
    geometry::MovingSphere seen = sphere;
    seen.arc.position -= shift;
    geometry::FirstHit hit(first ? first->first : limit, 0);
    ball_tree_->Sweep(
        seen.arc, seen.radius, hit.limit(), [&](std::uint32_t index, double time, double /*until*/) {
          const Particle& particle = world_.particles[balls_[index].slot];
          hit.CountWork(1);
          if (particle.id == probe.ignored ||
              world_.rules.Between(probe.group, particle.body.group).response == Response::kPass)
            return;
          geometry::SweepConvex(seen, time, index, hit, [&](const geometry::Sphere& at) {
            return MeasureBall(balls_[index].centre, particle.body.radius, at);
          });
        });
    work_ += hit.work();
    if (hit.found()) first = {hit.time(), {balls_[hit.piece()].centre + shift, balls_[hit.piece()].slot}};
  });
  return first;
}

Trace Queries::Follow(const Probe& probe) {
  const Traits traits{.material = {probe.restitution.value_or(1)}};
  const StoredBody body{.radius = probe.radius, .traits = &traits, .group = probe.group};
  const Vec3 pull =
      probe.falls ? geometry::Across(world_.flight.environment().gravity, world_.flight.lock()) : Vec3{0};
  Trace trace{.position = probe.position, .velocity = probe.velocity};
  double time = 0;
  const geometry::Space& space = world_.flight.space();
  for (int crossings = 0; trace.hits.size() <= probe.reflections;) {
    trace.position = space.Wrap(trace.position);
    const double tolerance = colliders_.ToleranceAt(trace.position);
    const geometry::MovingSphere sphere{
        {trace.position, trace.velocity, pull}, probe.radius, tolerance, tolerance};
    double duration = probe.seconds - time;
    double in_cell = geometry::kInfinity;
    for (const Vec3& outward : {Vec3{1, 0, 0}, Vec3{0, 1, 0}, Vec3{0, 0, 1}}) {
      const double period = glm::dot(outward, space.period());
      double& seconds = period > 0 ? in_cell : duration;
      const double edge = period > 0 ? kWrappedPeriods * period : 2 * kMaxCoordinate;
      for (const double sign : {-1.0, 1.0})
        seconds = std::min(seconds, geometry::TimeToReach(sphere.arc, sign * outward, edge));
    }
    const bool leaves_cell = in_cell < duration;
    duration = std::min(duration, in_cell);
    const geometry::FirstHit wall = colliders_.Sweep(sphere, {body}, duration);
    work_ += wall.work();
    duration = std::min(duration, wall.time());
    const auto ball = probe.meets_particles ? SweepParticles(sphere, probe, duration) : std::nullopt;
    if (ball) duration = ball->first;

    time += duration;
    trace.position = sphere.arc.PositionAt(duration);
    trace.velocity = sphere.arc.VelocityAt(duration);
    if (!ball && !wall.found() && !leaves_cell) break;
    const std::optional<geometry::Touch> touch =
        !ball && wall.found()
            ? std::optional(colliders_.Measure(wall.owner(), wall.piece(), sphere.At(duration), 0))
            : std::nullopt;
    // A sweep also stops in a one-sided surface, and where it has hugged a curve for long.
    if (!ball && (!touch || touch->is_passing || touch->gap > 4 * tolerance ||
                  glm::dot(trace.velocity, touch->normal) > 0)) {
      trace.has_circled = ++crossings == kMaxCellCrossings;
      if (trace.has_circled) break;
      ++work_;
      continue;
    }

    ProbeHit hit{.time = time, .centre = trace.position};
    Contact contact;
    if (ball) {
      const Particle& particle = world_.particles[ball->second.slot];
      const PairRule& rule = world_.rules.Between(probe.group, particle.body.group);
      contact = {.touch = MeasureBall(ball->second.centre, particle.body.radius, sphere.At(duration)),
                 .response = rule.response,
                 .material = MaterialOf(rule, body.material(), particle.body.material())};
      hit.particle = particle.id;
    } else {
      contact = colliders_.MakeContact(wall.owner(), *touch, trace.position, {body});
      hit.collider = colliders_[wall.owner()].id;
      if (colliders_[wall.owner()].collider.shape->IsMesh()) hit.triangle = wall.piece();
    }
    hit.normal = contact.touch.normal;
    hit.point = space.Wrap(hit.centre - (probe.radius + contact.touch.gap) * hit.normal);
    hit.centre = space.Wrap(hit.centre);
    trace.hits.push_back(hit);

    const double closing = std::max(-contact.Rate(trace.velocity), 0.0);
    const double restitution = probe.restitution ? contact.material.restitution : 1;
    trace.velocity =
        geometry::Shortened(trace.velocity + (1 + restitution) * closing * hit.normal, kMaxSpeed);
    const double pressing = -glm::dot(pull, hit.normal) - contact.FallingAway(trace.velocity);
    const bool slides = pressing > 0 && restitution * closing <=
                                            pressing * LastingSeconds(restitution, pressing, sphere.At(0));
    if (contact.response != Response::kBounce || slides) break;
  }
  trace.position = space.Wrap(trace.position);
  return trace;
}

Overlap Queries::Touching(const Vec3& centre, double radius) {
  const geometry::Space& space = world_.flight.space();
  const geometry::Sphere sphere{space.Wrap(centre), radius, everything_.ToleranceAt(centre)};
  Overlap overlap;
  everything_.FixedNear(sphere.centre, radius + sphere.tolerance, [&](std::uint32_t index) {
    ++work_;
    if (everything_.FindTouch(index, sphere, 0)) overlap.colliders.push_back(everything_[index].id);
  });
  ListParticles();
  space.ForEachShift([&](const Vec3& shift) {
    ball_tree_->Near(sphere.centre - shift, radius + sphere.tolerance, [&](std::uint32_t index) {
      const Particle& particle = world_.particles[balls_[index].slot];
      ++work_;
      if (MeasureBall(balls_[index].centre + shift, particle.body.radius, sphere).gap <= sphere.tolerance)
        overlap.particles.push_back(particle.id);
    });
  });
  const auto sort_out = [](auto& ids) {
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  };
  sort_out(overlap.colliders);
  sort_out(overlap.particles);
  return overlap;
}

bool Queries::IsBlocked(const Vec3& centre, double radius, Group group, ParticleId ignored) {
  const Overlap overlap = Touching(centre, radius);
  const auto stops = [&](ColliderId id) {
    const Collider& collider = world_.colliders.at(id).collider;
    return !collider.sensor &&
           world_.rules.AgainstCollider(group, collider.group).response != Response::kPass;
  };
  const auto meets = [&](ParticleId id) {
    const Group other = world_.particles[*world_.particles.Find(id)].body.group;
    return id != ignored && world_.rules.Between(group, other).response != Response::kPass;
  };
  return std::ranges::any_of(overlap.colliders, stops) || std::ranges::any_of(overlap.particles, meets);
}

}  // namespace carom::physics
