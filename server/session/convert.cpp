#include "server/session/convert.h"

#include <boost/algorithm/string/case_conv.hpp>

namespace carom::session {
namespace {

constexpr double kDefaultSize = 0.5;

void FillVector(Numbers& list, const Vec3& fallback) { SetVector(list, ToVec3(list, fallback)); }

// A sphere, a capsule or a cylinder.
void FillRound(auto& shape) {
  if (!shape.has_radius()) shape.set_radius(kDefaultSize);
  if constexpr (requires { shape.half_height(); }) {
    if (!shape.has_half_height()) shape.set_half_height(kDefaultSize);
  }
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

physics::Material ToMaterial(const v1::Material& material) {
  return material.has_restitution() ? physics::Material{material.restitution()} : physics::Material{};
}

physics::PairRule ToPairRule(const v1::Pair& pair) {
  physics::PairRule rule{.response = ToResponse(pair.response())};
  if (pair.has_material()) rule.material = ToMaterial(pair.material());
  return rule;
}

physics::ParticleSpec ToParticleSpec(const v1::Spawn& spawn, physics::Group group) {
  physics::ParticleSpec spec{
      .state = {ToVec3(spawn.position()), ToVec3(spawn.velocity()), ToVec3(spawn.spin())},
      .lifetime = spawn.lifetime()};
  if (spawn.has_radius()) spec.body.radius = spawn.radius();
  if (spawn.has_mass()) spec.body.mass = spawn.mass();
  if (!spawn.color().empty()) spec.body.color = std::stoul(spawn.color().substr(1), nullptr, 16);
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
  }
  if (!changes.position().empty()) collider.clear_position();
  if (!changes.rotation().empty()) collider.clear_rotation();
  if (!changes.scale().empty() || (new_shape && !changes.has_mesh())) collider.clear_scale();
  if (changes.has_material()) collider.clear_material();
  collider.MergeFrom(changes);
  return collider;
}

geometry::ShapePtr ToPrimitive(const v1::Collider& collider) {
  const geometry::Fill fill = collider.hollow() ? geometry::Fill::kHollow : geometry::Fill::kSolid;
  if (collider.has_box()) return geometry::MakeBox(ToVec3(collider.box().half_extents()), fill);
  if (collider.has_sphere()) return geometry::MakeSphere(collider.sphere().radius(), fill);
  if (collider.has_capsule()) {
    return geometry::MakeCapsule(collider.capsule().radius(), collider.capsule().half_height(), fill);
  }
  if (collider.has_cylinder()) {
    return geometry::MakeCylinder(collider.cylinder().radius(), collider.cylinder().half_height(), fill);
  }
  // The square of a very short or very long normal would underflow or overflow.
  const Vec3 normal = ToVec3(collider.plane().normal());
  return geometry::MakePlane(normal / geometry::LargestMagnitude(normal));
}

}  // namespace carom::session
