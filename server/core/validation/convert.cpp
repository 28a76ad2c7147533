#include "server/core/validation/convert.h"

#include <boost/algorithm/string/case_conv.hpp>

namespace carom {
namespace {

constexpr double kDefaultSize = 0.5;
constexpr double kDefaultEmitterRate = 10;

void FillVector(Numbers& list, const Vec3& fallback) { SetVector(list, ToVec3(list, fallback)); }

// A sphere, a capsule or a cylinder.
void FillRound(auto& shape) {
  if (!shape.has_radius()) shape.set_radius(kDefaultSize);
  if constexpr (requires { shape.half_height(); }) {
    if (!shape.has_half_height()) shape.set_half_height(kDefaultSize);
  }
}

// What a hinge and a slider have in common. `unit` turns the message's positions into the joint's.
physics::Joint CommonJoint(const auto& given, double unit, double range) {
  return {.axis = glm::normalize(ToDirection(given.axis())),
          .low = given.limits().empty() ? -range : unit * given.limits(0),
          .high = given.limits().empty() ? range : unit * given.limits(1),
          .stiffness = given.stiffness(),
          .rest = unit * given.rest(),
          .damping = given.damping(),
          .friction = given.friction(),
          .motor_force = given.motor().max_force(),
          .motor_speed = given.motor().speed()};
}

physics::Response ToResponse(v1::Pair::Response response) {
  switch (response) {
    case v1::Pair::PASS:
      return physics::Response::kPass;
    case v1::Pair::STICK:
      return physics::Response::kStick;
    case v1::Pair::ABSORB:
      return physics::Response::kAbsorb;
    default:
      return physics::Response::kBounce;
  }
}

}  // namespace

Vec3 ToDirection(const Numbers& list, const Vec3& fallback) {
  const Vec3 given = ToVec3(list, fallback);
  return given == Vec3{0} ? given : given / geometry::LargestMagnitude(given);
}

void Widen(std::optional<physics::EventFilter>& wanted, const physics::EventFilter& filter) {
  if (filter.types.none()) return;
  if (!wanted) wanted = filter;
  wanted->groups |= filter.groups;
  wanted->colliders |= filter.colliders;
  wanted->types |= filter.types;
  wanted->min_impulse = std::min(wanted->min_impulse, filter.min_impulse);
}

physics::Material ToMaterial(const v1::Material& material) {
  return {.restitution = material.has_restitution() ? material.restitution() : 1,
          .friction = material.friction(),
          .rolling_resistance = material.rolling_resistance(),
          .spinning_resistance = material.has_spinning_resistance() ? material.spinning_resistance()
                                                                    : material.rolling_resistance(),
          .diffuse = material.has_diffuse() ? material.diffuse() : (material.temperature() > 0 ? 1 : 0),
          .tangential_restitution = material.tangential_restitution(),
          .kick = material.kick(),
          .temperature = material.temperature()};
}

physics::PairRule ToPairRule(const v1::Pair& pair) {
  physics::PairRule rule{.response = ToResponse(pair.response())};
  if (pair.has_material()) rule.material = ToMaterial(pair.material());
  return rule;
}

physics::Change ToChange(physics::ColliderId collider, const v1::DriveCollider& drive) {
  if (!drive.has_target())
    return physics::change::DriveAtVelocity{collider, ToVec3(drive.velocity()),
                                            ToVec3(drive.angular_velocity())};
  const v1::Target& target = drive.target();
  return physics::change::DriveToGoal{collider,
                                      {IfGiven(target.position()), IfGiven(target.rotation()),
                                       target.seconds(), target.max_speed(), target.max_angular_speed()}};
}

std::optional<prediction::Intent> ToIntent(const v1::Intent& intent) {
  const auto are_vectors = [](const auto&... lists) { return ((lists.empty() || lists.size() == 3) && ...); };
  if (const v1::MoveIntent& it = intent.move();
      intent.has_move() && are_vectors(it.position(), it.rotation()))
    return prediction::MoveIntent{it.collider(), IfGiven(it.position()), IfGiven(it.rotation()),
                                  it.seconds()};
  if (const v1::DriveIntent& it = intent.drive(); intent.has_drive())
    return prediction::DriveIntent{it.collider(), it.has_to() ? std::optional(it.to()) : std::nullopt,
                                   it.speed()};
  if (const v1::SpawnIntent& it = intent.spawn();
      intent.has_spawn() && are_vectors(it.position(), it.velocity()))
    return prediction::SpawnIntent{it.group(), IfGiven(it.position()), ToVec3(it.velocity())};
  if (const v1::StrikeIntent& it = intent.strike();
      intent.has_strike() && are_vectors(it.impulse(), it.offset()))
    return prediction::StrikeIntent{physics::ParticleId{it.particle()}, ToVec3(it.impulse()),
                                    ToVec3(it.offset())};
  if (const v1::PlaceIntent& it = intent.place(); it.position_size() == 3)
    return prediction::PlaceIntent{physics::ParticleId{it.particle()}, ToVec3(it.position())};
  if (const v1::SteerIntent& it = intent.steer(); intent.has_steer() && are_vectors(it.force(), it.torque()))
    return prediction::SteerIntent{it.group(), ToVec3(it.force()), ToVec3(it.torque())};
  return std::nullopt;
}

physics::Color ToColor(const std::string& text) { return std::stoul(text.substr(1), nullptr, 16); }

physics::ParticleSpec ToParticleSpec(const v1::Spawn& spawn, physics::Group group) {
  physics::ParticleSpec spec{
      .state = {ToVec3(spawn.position()), ToVec3(spawn.velocity()), ToVec3(spawn.spin())},
      .lifetime = spawn.lifetime()};
  if (spawn.has_radius()) spec.body.radius = spawn.radius();
  if (spawn.has_mass()) spec.body.mass = spawn.mass();
  if (!spawn.color().empty()) spec.body.color = ToColor(spawn.color());
  spec.body.material = ToMaterial(spawn.material());
  spec.body.group = group;
  return spec;
}

bool IsCloud(const v1::Spawn& spawn) {
  return spawn.has_count() || !spawn.spread().empty() || spawn.speed() != 0 || spawn.has_seed();
}

physics::Cloud ToCloud(const v1::Spawn& spawn) {
  physics::Cloud cloud{.spread = ToVec3(spawn.spread()), .speed = spawn.speed()};
  if (spawn.has_count()) cloud.count = spawn.count();
  if (spawn.has_seed()) cloud.seed = spawn.seed();
  return cloud;
}

physics::Emitter ToEmitter(const v1::Emitter& emitter, physics::Group group) {
  const v1::Spawn& particle = emitter.particle();
  const physics::Cloud cloud = ToCloud(particle);
  // To the simulation a count of zero means no end, so one that is to give nothing gets no rate.
  return {.particle = ToParticleSpec(particle, group),
          .rate = cloud.count == 0 ? 0 : emitter.rate(),
          .spread = cloud.spread,
          .speed = cloud.speed,
          .direction = ToDirection(emitter.direction()),
          .cone_degrees = emitter.cone(),
          .count = particle.count(),
          .seed = cloud.seed};
}

void ChangeEnvironment(const v1::SetParameters& parameters, physics::Environment& environment) {
  environment.gravity = ToVec3(parameters.gravity(), environment.gravity);
  environment.wind = ToVec3(parameters.wind(), environment.wind);
  environment.plane_lock = ToDirection(parameters.plane_lock(), environment.plane_lock);
  environment.period = ToVec3(parameters.periodic(), environment.period);
  if (parameters.has_drag()) environment.drag = parameters.drag();
  if (parameters.has_max_speed()) environment.max_speed = parameters.max_speed();
  if (parameters.has_air()) {
    const v1::Air& air = parameters.air();
    environment.air_density = air.density();
    if (air.has_drag_coefficient()) environment.drag_coefficient = air.drag_coefficient();
    if (air.has_lift_coefficient()) environment.lift_coefficient = air.lift_coefficient();
  }
  if (!parameters.has_fields()) return;
  environment.attractors.clear();
  for (const v1::Attractor& given : parameters.fields().attractors()) {
    environment.attractors.push_back({ToVec3(given.position()), given.strength()});
    if (given.has_radius()) environment.attractors.back().radius = given.radius();
  }
  environment.wind_regions.clear();
  for (const v1::WindRegion& given : parameters.fields().wind_regions()) {
    environment.wind_regions.push_back(
        {ToVec3(given.position()), ToVec3(given.half_extents(), Vec3{kDefaultSize}), ToVec3(given.wind())});
  }
}

v1::SetParameters DescribeEnvironment(const physics::Environment& environment) {
  v1::SetParameters parameters;
  SetVector(*parameters.mutable_gravity(), environment.gravity);
  SetVector(*parameters.mutable_wind(), environment.wind);
  SetVector(*parameters.mutable_plane_lock(), environment.plane_lock);
  if (environment.period != Vec3{0}) SetVector(*parameters.mutable_periodic(), environment.period);
  parameters.set_drag(environment.drag);
  parameters.set_max_speed(environment.max_speed);
  v1::Air& air = *parameters.mutable_air();
  air.set_density(environment.air_density);
  air.set_drag_coefficient(environment.drag_coefficient);
  air.set_lift_coefficient(environment.lift_coefficient);
  v1::Fields& fields = *parameters.mutable_fields();
  for (const physics::Attractor& attractor : environment.attractors) {
    v1::Attractor& described = *fields.add_attractors();
    SetVector(*described.mutable_position(), attractor.position);
    described.set_strength(attractor.strength);
    described.set_radius(attractor.radius);
  }
  for (const physics::WindRegion& region : environment.wind_regions) {
    v1::WindRegion& described = *fields.add_wind_regions();
    SetVector(*described.mutable_position(), region.position);
    SetVector(*described.mutable_half_extents(), region.half_extents);
    SetVector(*described.mutable_wind(), region.wind);
  }
  return parameters;
}

void FillDefaults(v1::Emitter& emitter) {
  if (!emitter.has_rate()) emitter.set_rate(kDefaultEmitterRate);
  FillVector(*emitter.mutable_direction(), {0, 1, 0});
  v1::Spawn& particle = *emitter.mutable_particle();
  FillVector(*particle.mutable_position(), Vec3{0});
  if (!particle.has_radius()) particle.set_radius(physics::Body{}.radius);
  particle.set_group(GroupName(particle.group()));
  boost::algorithm::to_lower(*particle.mutable_color());
}

void FillDefaults(v1::Collider& collider) {
  if (collider.has_plane()) FillVector(*collider.mutable_plane()->mutable_normal(), {0, 1, 0});
  if (collider.has_box()) FillVector(*collider.mutable_box()->mutable_half_extents(), Vec3{kDefaultSize});
  if (collider.has_sphere()) FillRound(*collider.mutable_sphere());
  if (collider.has_capsule()) FillRound(*collider.mutable_capsule());
  if (collider.has_cylinder()) FillRound(*collider.mutable_cylinder());
  FillVector(*collider.mutable_position(), Vec3{0});
  FillVector(*collider.mutable_rotation(), Vec3{0});
  FillVector(*collider.mutable_scale(), Vec3{1});
  collider.set_group(GroupName(collider.group()));
  boost::algorithm::to_lower(*collider.mutable_color());
}

v1::Collider WithChanges(v1::Collider collider, const v1::Collider& changes) {
  // Merging appends to lists and blends messages, so whatever is to be replaced goes first.
  const bool new_shape = changes.shape_case() != v1::Collider::SHAPE_NOT_SET;
  if (new_shape) {
    collider.clear_shape();
    collider.clear_hollow();
    collider.clear_sensor();
    collider.clear_absorb();
    if (!changes.has_mesh()) collider.clear_triangle_forces();
    if (!changes.has_mesh() && !changes.has_plane()) collider.clear_one_sided();
  }
  if (changes.has_hinge() || changes.has_slider()) {
    collider.clear_hinge();
    collider.clear_slider();
    collider.clear_velocity();
    collider.clear_angular_velocity();
  }
  if (changes.has_oscillate()) collider.clear_oscillate();
  if (!changes.pivot().empty()) collider.clear_pivot();
  if (!changes.surface_velocity().empty()) collider.clear_surface_velocity();
  if (!changes.position().empty()) collider.clear_position();
  if (!changes.rotation().empty()) collider.clear_rotation();
  if (!changes.velocity().empty()) collider.clear_velocity();
  if (!changes.angular_velocity().empty()) collider.clear_angular_velocity();
  if (!changes.scale().empty() || (new_shape && !changes.has_mesh())) collider.clear_scale();
  if (changes.has_material()) collider.clear_material();
  collider.MergeFrom(changes);
  return collider;
}

geometry::ShapePtr ToPrimitive(const v1::Collider& collider) {
  const geometry::Fill fill = collider.hollow() ? geometry::Fill::kHollow : geometry::Fill::kSolid;
  switch (collider.shape_case()) {
    case v1::Collider::kBox:
      return geometry::MakeBox(ToVec3(collider.box().half_extents()), fill);
    case v1::Collider::kSphere:
      return geometry::MakeSphere(collider.sphere().radius(), fill);
    case v1::Collider::kCapsule:
      return geometry::MakeCapsule(collider.capsule().radius(), collider.capsule().half_height(), fill);
    case v1::Collider::kCylinder:
      return geometry::MakeCylinder(collider.cylinder().radius(), collider.cylinder().half_height(), fill);
    case v1::Collider::kPlane:
    case v1::Collider::kMesh:
    case v1::Collider::SHAPE_NOT_SET:
      break;
  }
  return geometry::MakePlane(ToDirection(collider.plane().normal()));
}

std::optional<physics::Joint> ToJoint(const v1::Collider& collider) {
  if (collider.has_slider()) {
    // It stops before it is far out of the world.
    physics::Joint slider = CommonJoint(collider.slider(), 1, physics::kMaxCoordinate);
    slider.kind = physics::Joint::Kind::kSlider;
    slider.inertia = collider.slider().mass();
    return slider;
  }
  if (!collider.has_hinge()) return std::nullopt;
  physics::Joint hinge = CommonJoint(collider.hinge(), kRadiansPerDegree, geometry::kInfinity);
  hinge.inertia = collider.hinge().inertia();
  hinge.mass = collider.hinge().mass();
  hinge.centre_of_mass = ToVec3(collider.hinge().center_of_mass());
  return hinge;
}

physics::Collider ToCollider(const v1::Collider& collider, geometry::ShapePtr shape, physics::Group group) {
  return {.shape = std::move(shape),
          .pose = geometry::Pose(ToVec3(collider.position()), ToVec3(collider.rotation())),
          .material = ToMaterial(collider.material()),
          .group = group,
          .velocity = ToVec3(collider.velocity()),
          .angular_velocity = ToVec3(collider.angular_velocity()),
          .sensor = collider.sensor(),
          .absorbs = collider.absorb(),
          .measures_triangles = collider.triangle_forces(),
          .belt_velocity = ToVec3(collider.surface_velocity()),
          .pivot = ToVec3(collider.pivot()),
          .oscillation = {ToVec3(collider.oscillate().amplitude()), collider.oscillate().frequency()},
          .joint = ToJoint(collider)};
}

}  // namespace carom
