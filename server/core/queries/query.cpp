#include "server/core/queries/query.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/core/physics/queries.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate_parts.h"

namespace carom {
namespace {

using physics::kMaxCoordinate;
using physics::kMaxRadius;
using physics::kMinRadius;

// Longer than the world's diagonal.
constexpr double kDefaultDistance = 4 * kMaxCoordinate;
constexpr double kMaxDistance = kDefaultDistance * physics::kMaxReflections;
constexpr double kDefaultTraceSeconds = 10;

void CheckCast(const v1::Cast& cast, const Checker& checker) {
  CheckPosition("origin", cast.origin(), checker);
  if (cast.direction().empty()) checker.Refuse("direction", "is missing");
  CheckDirection("direction", cast.direction(), checker);
  checker.Number("radius", cast.radius(), 0, kMaxRadius);
  checker.Number("distance", cast.distance(), 0, kMaxDistance);
  checker.Count("reflections", cast.reflections(), 0, physics::kMaxReflections);
  checker.In("reach").Name("group", cast.reach().group());
}

void CheckTrace(const v1::Trace& trace, const Checker& checker) {
  CheckPosition("position", trace.position(), checker);
  checker.Magnitude("velocity", trace.velocity(), physics::kMaxSpeed);
  if (trace.has_radius()) checker.Number("radius", trace.radius(), kMinRadius, kMaxRadius);
  checker.Number("seconds", trace.seconds(), 0, physics::kMaxLifetime);
  checker.Count("reflections", trace.reflections(), 0, physics::kMaxReflections);
  checker.Number("restitution", trace.restitution(), 0, physics::kMaxRestitution);
  checker.In("reach").Name("group", trace.reach().group());
}

physics::Probe ToProbe(const v1::Cast& cast) {
  return {.position = ToVec3(cast.origin()),
          .velocity = glm::normalize(ToDirection(cast.direction())),
          .radius = std::max(cast.radius(), kMinRadius),
          .seconds = cast.has_distance() ? cast.distance() : kDefaultDistance,
          .reflections = cast.reflections()};
}

physics::Probe ToProbe(const v1::Trace& trace) {
  return {.position = ToVec3(trace.position()),
          .velocity = ToVec3(trace.velocity()),
          .radius = trace.has_radius() ? trace.radius() : physics::Body{}.radius,
          .seconds = trace.has_seconds() ? trace.seconds() : kDefaultTraceSeconds,
          .reflections = trace.reflections(),
          .restitution = trace.has_restitution() ? trace.restitution() : 1,
          .falls = true};
}

// Takes a cast or a trace.
physics::Probe ToProbe(const auto& query, const Catalog& catalog, const Checker& checker) {
  const v1::Reach& reach = query.reach();
  const auto group = catalog.groups.find(GroupName(reach.group()));
  if (group == catalog.groups.end()) {
    checker.Refuse("reach.group", "the session has no group " + Quote(reach.group()), Code::kNotFound);
  }
  physics::Probe probe = ToProbe(query);
  probe.group = group->second;
  probe.meets_particles = !reach.ignore_particles();
  probe.ignored = physics::ParticleId{reach.ignore_particle()};
  return probe;
}

void Describe(const physics::Trace& trace, v1::Route& route, const Checker& checker) {
  if (trace.has_circled) {
    checker.Refuse("",
                   fmt::format("goes on for more than {} cells of space without a hit; give it a shorter way",
                               physics::kMaxCellCrossings));
  }
  for (const physics::ProbeHit& found : trace.hits) {
    v1::Hit& hit = *route.add_hits();
    hit.set_time(found.time);
    SetVector(*hit.mutable_center(), found.centre);
    SetVector(*hit.mutable_position(), found.point);
    SetVector(*hit.mutable_normal(), found.normal);
    hit.set_collider(static_cast<std::uint32_t>(found.collider));
    hit.set_particle(static_cast<std::uint64_t>(found.particle));
    if (found.triangle) hit.set_triangle(*found.triangle);
  }
  SetVector(*route.mutable_position(), trace.position);
  SetVector(*route.mutable_velocity(), trace.velocity);
}

void Describe(const physics::Overlap& overlap, v1::Overlapping& message) {
  const std::size_t kept = std::min(overlap.particles.size(), kMaxOverlapParticles);
  for (std::size_t i = 0; i < kept; ++i)
    message.add_particles(static_cast<std::uint64_t>(overlap.particles[i]));
  message.set_particles_dropped(overlap.particles.size() - kept);
  for (const physics::ColliderId id : overlap.colliders)
    message.add_colliders(static_cast<std::uint32_t>(id));
}

v1::Totals SumUp(const physics::World& world) {
  const physics::Totals totals = world.Sum();
  v1::Totals message;
  message.set_particle_count(world.particle_count());
  message.set_moving_count(totals.moving);
  message.set_mass(totals.mass);
  message.set_kinetic_energy(totals.kinetic_energy);
  message.set_rotational_energy(totals.rotational_energy);
  message.set_potential_energy(totals.potential_energy);
  SetVector(*message.mutable_momentum(), totals.momentum);
  SetVector(*message.mutable_angular_momentum(), totals.angular_momentum);
  message.set_part_energy(totals.part_energy);
  const Vec3& period = world.flight().space().period();
  const double volume = period.x * period.y * period.z;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      message.add_pressure_volume(totals.pressure_volume[column][row]);
      if (volume > 0) message.add_pressure(totals.pressure_volume[column][row] / volume);
    }
  }
  return message;
}

[[noreturn]] void RefuseRest(const Checker& checker, std::string_view why) {
  checker.Refuse("", fmt::format("by here the batch {}; ask for less at once", why),
                 Code::kResourceExhausted);
}

}  // namespace

void CheckQuery(const v1::Query& query, const Checker& checker) {
  switch (query.kind_case()) {
    case v1::Query::kCast:
      return CheckCast(query.cast(), checker.In("cast"));
    case v1::Query::kTrace:
      return CheckTrace(query.trace(), checker.In("trace"));
    case v1::Query::kOverlap:
      CheckPosition("position", query.overlap().position(), checker.In("overlap"));
      return checker.In("overlap").Number("radius", query.overlap().radius(), 0, kDefaultDistance);
    case v1::Query::kTotals:
      return;
    case v1::Query::KIND_NOT_SET:
      checker.Refuse("", "is empty: it needs one of cast, trace, overlap and totals");
  }
}

void ValidateQueries(const v1::QueryRequest& request) {
  Checker().Entries("queries", request.queries_size(), kMaxQueries);
  for (int i = 0; i < request.queries_size(); ++i) CheckQuery(request.queries(i), Checker().In("queries", i));
}

v1::Answer QueryAnswerer::Answer(const v1::Query& query, const Checker& checker) {
  v1::Answer answer;
  if (query.has_cast()) {
    Describe(queries_.Follow(ToProbe(query.cast(), catalog_, checker.In("cast"))), *answer.mutable_route(),
             checker);
  } else if (query.has_trace()) {
    Describe(queries_.Follow(ToProbe(query.trace(), catalog_, checker.In("trace"))), *answer.mutable_route(),
             checker);
  } else if (query.has_overlap()) {
    Describe(queries_.Touching(ToVec3(query.overlap().position()), query.overlap().radius()),
             *answer.mutable_overlapping());
  } else {
    if (!totals_) totals_ = SumUp(world_);
    *answer.mutable_totals() = *totals_;
  }
  return answer;
}

v1::QueryResponse QueryAnswerer::Answer(const v1::QueryRequest& request) {
  std::size_t bytes = 0;
  v1::QueryResponse response;
  response.set_tick(world_.tick());
  for (int i = 0; i < request.queries_size(); ++i) {
    const Checker checker = Checker().In("queries", i);
    if (work() > kMaxQueryWork) {
      RefuseRest(checker, fmt::format("has used its limit of {} tests against shapes", kMaxQueryWork));
    }
    bytes += (*response.add_answers() = Answer(request.queries(i), checker)).ByteSizeLong();
    if (bytes > kMaxAnswerBytes) {
      RefuseRest(checker, fmt::format("has answers of more than the limit of {} bytes", kMaxAnswerBytes));
    }
  }
  return response;
}

}  // namespace carom
