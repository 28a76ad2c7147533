// From checked messages to the simulation's types, with the protocol's defaults.
#pragma once

#include <array>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "carom/v1/command.pb.h"
#include "server/core/physics/change.h"
#include "server/core/physics/model/types.h"
#include "server/core/prediction/rights.h"
#include "server/core/validation/checker.h"

namespace carom {

using geometry::Vec3;

inline constexpr double kDefaultTickRate = 60;
inline constexpr double kRadiansPerDegree = std::numbers::pi / 180;
inline constexpr double kDefaultPrecision = 1e-3;  // Unless the balls are small.
inline constexpr std::string_view kDefaultGroupName = "default";

template <typename T>
[[nodiscard]] std::span<const T> SpanOf(const google::protobuf::RepeatedField<T>& list) {
  return {list.data(), static_cast<std::size_t>(list.size())};
}

// Reads a packed list of vectors.
[[nodiscard]] inline Vec3 Vec3At(const Numbers& list, int index) {
  return {list[3 * index], list[3 * index + 1], list[3 * index + 2]};
}

[[nodiscard]] inline Vec3 ToVec3(const Numbers& list, const Vec3& fallback = Vec3{0}) {
  return list.empty() ? fallback : Vec3At(list, 0);
}

[[nodiscard]] inline std::optional<Vec3> IfGiven(const Numbers& list) {
  return list.empty() ? std::nullopt : std::optional(ToVec3(list));
}

inline void SetVector(Numbers& list, const Vec3& value) {
  const std::array numbers{value.x, value.y, value.z};
  list.Assign(numbers.begin(), numbers.end());
}

// The nearest point of the region.
[[nodiscard]] inline Vec3 Clamp(const Vec3& point, const v1::Region& region) {
  return glm::min(glm::max(point, ToVec3(region.min(), point)),
                  ToVec3(region.max(), Vec3{geometry::kInfinity}));
}

// Makes `wanted` pass all that `filter` does.
void Widen(std::optional<physics::EventFilter>& wanted, const physics::EventFilter& filter);

// Scaled so that its square can neither underflow nor overflow. Zero stays zero.
[[nodiscard]] Vec3 ToDirection(const Numbers& list, const Vec3& fallback = Vec3{0});

[[nodiscard]] inline std::string GroupName(const std::string& given) {
  return given.empty() ? std::string(kDefaultGroupName) : given;
}

[[nodiscard]] physics::Material ToMaterial(const v1::Material& material);
[[nodiscard]] physics::PairRule ToPairRule(const v1::Pair& pair);
[[nodiscard]] physics::Change ToChange(physics::ColliderId collider, const v1::DriveCollider& drive);
// Returns nothing for a message, which only a script understands, and for a list that is no vector.
[[nodiscard]] std::optional<prediction::Intent> ToIntent(const v1::Intent& intent);
[[nodiscard]] physics::Color ToColor(const std::string& text);
[[nodiscard]] physics::ParticleSpec ToParticleSpec(const v1::Spawn& spawn, physics::Group group);
[[nodiscard]] bool IsCloud(const v1::Spawn& spawn);
[[nodiscard]] physics::Cloud ToCloud(const v1::Spawn& spawn);
[[nodiscard]] physics::Emitter ToEmitter(const v1::Emitter& emitter, physics::Group group);
// Sets what `parameters` gives, and leaves the rest.
void ChangeEnvironment(const v1::SetParameters& parameters, physics::Environment& environment);
// The parameters that set all of an environment, with every default written out.
[[nodiscard]] v1::SetParameters DescribeEnvironment(const physics::Environment& environment);

// Writes out the defaults of the rate, the direction and the particle's position, radius and group.
void FillDefaults(v1::Emitter& emitter);
// Writes out the defaults of the shape, position, rotation, scale and group.
void FillDefaults(v1::Collider& collider);
// Returns `collider` as ChangeCollider leaves it.
[[nodiscard]] v1::Collider WithChanges(v1::Collider collider, const v1::Collider& changes);
// Takes a collider that is not a mesh, with its defaults filled in.
[[nodiscard]] geometry::ShapePtr ToPrimitive(const v1::Collider& collider);
// Whether it is a part that cannot be driven.
[[nodiscard]] inline bool LacksMotor(const v1::Collider& collider) {
  return (collider.has_hinge() && !collider.hinge().has_motor()) ||
         (collider.has_slider() && !collider.slider().has_motor());
}
[[nodiscard]] std::optional<physics::Joint> ToJoint(const v1::Collider& collider);
[[nodiscard]] physics::Collider ToCollider(const v1::Collider& collider, geometry::ShapePtr shape,
                                           physics::Group group);

}  // namespace carom
