#include "server/core/commands/plan_setting.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "server/core/geometry/convex_sweep.h"
#include "server/core/physics/colliders/joint.h"
#include "server/core/validation/convert.h"
#include "server/core/validation/limits.h"
#include "server/core/validation/validate_parts.h"

namespace carom {
namespace {

using physics::ColliderId;
using physics::World;
using Names = Overlay<std::string, std::uint32_t>;

template <typename Part>
std::uint32_t FindPart(std::string_view kind, const auto& ref, const Overlay<std::uint32_t, Part>& parts,
                       const Names& names, const Checker& checker) {
  if (ref.has_id()) {
    if (parts.Find(ref.id()) != nullptr) return ref.id();
    checker.Refuse("id", fmt::format("there is no {} {}", kind, ref.id()), Code::kNotFound);
  }
  if (const std::uint32_t* id = names.Find(ref.name())) return *id;
  checker.Refuse("name", fmt::format("there is no {} named {}", kind, Quote(ref.name())), Code::kNotFound);
}

void ClaimName(std::string_view kind, const std::string& name, std::uint32_t id, Names& names,
               const Checker& checker) {
  if (name.empty()) return;
  if (names.Find(name) != nullptr) {
    checker.Refuse("name", fmt::format("another {} is named {}", kind, Quote(name)), Code::kAlreadyExists);
  }
  names.Set(name, id);
}

std::uint32_t AllocateId(std::string_view kind, std::uint32_t& next, const Checker& checker) {
  if (next == std::numeric_limits<std::uint32_t>::max()) {
    checker.Refuse("", fmt::format("the session has used up its {} ids; reset it", kind),
                   Code::kResourceExhausted);
  }
  return next++;
}

// The collider may have moved, so the world supplies what `changes` leaves out of its pose and motion.
void Change(World& world, ColliderId id, physics::Collider changed, const v1::Collider& changes) {
  const bool places = !changes.position().empty() || !changes.rotation().empty();
  const bool speeds = !changes.velocity().empty() || !changes.angular_velocity().empty();
  if (changed.joint || (!places && !speeds)) world.RefitCollider(id, changed);
  if (!places && changed.joint && speeds)
    world.SetJointVelocity(id, JointVelocityOf(*changed.joint, changed.velocity, changed.angular_velocity));
  if (!places && (changed.joint || !speeds)) return;
  geometry::MovingPose present = world.SteadyMotionOf(id);
  if (changed.joint) present.pose = world.RestPoseOf(id);
  // The way to a target starts from the old pose, so it ends here.
  if (world.HasTarget(id)) present = {present.pose};
  changed.pose = geometry::WithPose({present.pose}, IfGiven(changes.position()), IfGiven(changes.rotation()));
  changed.velocity = ToVec3(changes.velocity(), present.velocity);
  changed.angular_velocity = ToVec3(changes.angular_velocity(), present.spin);
  world.ReplaceCollider(id, changed);
}

void CountInSetting(PlanDraft& draft, std::size_t bytes, const Checker& checker) {
  draft.plan.catalog.setting_bytes += bytes;
  if (draft.plan.catalog.setting_bytes + draft.scene.game->setting_bytes() > kMaxSettingBytes) {
    RefuseMore("bytes that describe its colliders, emitters and pairs", kMaxSettingBytes, checker);
  }
}

void SetPair(PlanDraft& draft, v1::Pair pair, const Checker& checker) {
  for (std::string& name : *pair.mutable_groups()) name = GroupName(name);
  const physics::Group first = draft.UseGroup(pair.groups(0), checker);
  const physics::Group second = draft.UseGroup(pair.groups(1), checker);
  draft.plan.actions.emplace_back(
      [first, second, rule = ToPairRule(pair)](World& world) { world.SetPairRule(first, second, rule); });
  const GroupPair key = std::minmax(first, second);
  if (pair.response() == v1::Pair::STICK) draft.sets_sticking = checker;
  if (const v1::Pair* old = draft.plan.catalog.pairs.Find(key))
    draft.plan.catalog.setting_bytes -= SettingBytes(*old);
  CountInSetting(draft, SettingBytes(pair), checker);
  draft.plan.catalog.pairs.Set(key, std::move(pair));
  if (draft.plan.catalog.pairs.size() > kMaxPairs) RefuseMore("pairs", kMaxPairs, checker);
}

std::uint32_t FindCollider(PlanDraft& draft, const v1::ColliderRef& ref, const Checker& checker) {
  return FindPart("collider", ref, draft.plan.catalog.colliders, draft.plan.catalog.collider_names, checker);
}

// A plane that crossed a periodic axis at a slant would repeat into a stack of planes.
void RequireFitsSpace(const PlanDraft& draft, const v1::Collider& collider, std::string_view field,
                      const Checker& checker) {
  if (!collider.has_plane()) return;
  const Vec3& period = draft.plan.catalog.parameters.environment.period;
  const geometry::Pose pose(Vec3{0}, ToVec3(collider.rotation()));
  const Vec3 normal = pose.DirectionToWorld(glm::normalize(ToDirection(collider.plane().normal())));
  for (int axis = 0; axis < 3; ++axis) {
    if (const double along = std::abs(normal[axis]);
        period[axis] > 0 && along > geometry::kParallelAngle && along < 1) {
      checker.Refuse(
          field,
          fmt::format("a plane must be parallel or square to the periodic {} axis; tilt gravity instead",
                      "xyz"[axis]));
    }
  }
}

// A stuck ball is part of its collider, but would add nothing to a part's mass.
void RequireNothingSticks(const PlanDraft& draft, const v1::Collider& collider, std::string_view field,
                          const Checker& checker) {
  const CatalogDraft& catalog = draft.plan.catalog;
  const physics::Group* group = catalog.groups.Find(collider.group());
  if ((!collider.has_hinge() && !collider.has_slider()) || group == nullptr) return;
  for (std::size_t other = 0; other < catalog.groups.size(); ++other) {
    const v1::Pair* pair = catalog.pairs.Find(std::minmax({*group, static_cast<physics::Group>(other)}));
    if (pair == nullptr || pair->response() != v1::Pair::STICK) continue;
    checker.Refuse(
        field,
        fmt::format("balls cannot stick to a part with a hinge or a slider, and one is in the group {}",
                    Quote(collider.group())));
  }
}

physics::Collider PlaceCollider(PlanDraft& draft, std::uint32_t id, v1::Collider collider,
                                const Checker& checker) {
  FillDefaults(collider);
  CheckColliderAsWhole(collider, checker);
  RequireFitsSpace(draft, collider, "plane", checker);
  RequireNothingSticks(draft, collider, "group", checker);
  ClaimName("collider", collider.name(), id, draft.plan.catalog.collider_names, checker);
  CountInSetting(draft, SettingBytes(collider), checker);
  geometry::ShapePtr shape = FindShape(collider, draft.memory.meshes, draft.plan.missing_shapes, checker);
  physics::Collider placed =
      ToCollider(collider, std::move(shape), draft.UseGroup(collider.group(), checker));
  draft.plan.catalog.colliders.Set(id, std::move(collider));
  return placed;
}

void ForgetCollider(PlanDraft& draft, std::uint32_t id) {
  CatalogDraft& catalog = draft.plan.catalog;
  catalog.setting_bytes -= SettingBytes(*catalog.colliders.Find(id));
  catalog.collider_names.Erase(catalog.colliders.Find(id)->name());
  catalog.colliders.Erase(id);
}

}  // namespace

geometry::ShapePtr FindShape(const v1::Collider& collider, MeshLibrary& meshes,
                             std::vector<ShapeOrder>& missing, const Checker& checker) {
  const Vec3 scale = ToVec3(collider.scale());
  const auto sided = [&](geometry::ShapePtr shape) {
    const bool is_mirrored = scale.x * scale.y * scale.z < 0;
    return shape && collider.one_sided() ? geometry::MakeOneSided(std::move(shape), is_mirrored) : shape;
  };
  if (!collider.has_mesh()) {
    if (scale != Vec3{1}) checker.Refuse("scale", "only a mesh can be scaled; give this shape its own size");
    return sided(ToPrimitive(collider));
  }
  MeshPtr mesh = meshes.Get(collider.mesh().hash(), checker.In("mesh"));
  const double reach = geometry::LargestMagnitude(mesh->reach() * scale);
  if (reach > physics::kMaxCoordinate) {
    checker.Refuse("mesh",
                   "once scaled, its largest coordinate " + OutsideRange(reach, 0, physics::kMaxCoordinate));
  }
  const MeshForm form{scale, collider.mesh().smooth()};
  geometry::ShapePtr shape = mesh->FindShape(form);
  if (!shape) missing.push_back({std::move(mesh), form});
  return sided(std::move(shape));
}

void RequireDrivable(const v1::Collider& collider, std::string_view field, const Checker& checker) {
  if (LacksMotor(collider)) {
    checker.Refuse(field, "is a part with no motor to drive; change_collider can give it one, or a velocity",
                   Code::kFailedPrecondition);
  }
}

void CheckNewParameters(const PlanDraft& draft, const Catalog& before) {
  const CatalogDraft& catalog = draft.plan.catalog;
  if (!draft.sets_period && !draft.sets_sticking) return;
  const auto for_each_left = [&](const auto& old, std::uint32_t first_new, std::uint32_t end,
                                 const auto& visit) {
    if (!draft.plan.result.reset) {
      for (const auto& entry : old) visit(entry.first);
    }
    for (std::uint32_t id = draft.plan.result.reset ? 1 : first_new; id < end; ++id) visit(id);
  };
  for_each_left(before.colliders, static_cast<std::uint32_t>(draft.world.next_collider_id()),
                draft.next_collider, [&](std::uint32_t id) {
                  const v1::Collider* collider = catalog.colliders.Find(id);
                  if (collider == nullptr) return;
                  if (draft.sets_period) RequireFitsSpace(draft, *collider, "periodic", *draft.sets_period);
                  if (draft.sets_sticking)
                    RequireNothingSticks(draft, *collider, "response", *draft.sets_sticking);
                });
  if (!draft.sets_period) return;

  double largest = draft.largest_radius;
  for_each_left(before.emitters, 0, 0, [&](std::uint32_t id) {
    if (const v1::Emitter* emitter = catalog.emitters.Find(id))
      largest = std::max(largest, emitter->particle().radius());
  });
  for (physics::Slot slot = 0; !draft.plan.result.reset && slot < draft.world.slot_count(); ++slot) {
    if (draft.world.IsOccupied(slot) &&
        draft.particles.Exists(static_cast<std::uint64_t>(draft.world.IdOf(slot))))
      largest = std::max(largest, draft.world.BodyOf(slot).radius);
  }
  RequireFit(largest, catalog.parameters.environment.period, "periodic", *draft.sets_period);
}

void PlanSetParameters(PlanDraft& draft, const v1::SetParameters& parameters, const Checker& checker) {
  draft.sets_parameters = true;
  if (ToVec3(parameters.periodic()) != Vec3{0}) draft.sets_period = checker;
  ChangeEnvironment(parameters, draft.plan.catalog.parameters.environment);
  if (parameters.has_precision()) draft.plan.catalog.parameters.SetPrecision(parameters.precision());
  for (int i = 0; i < parameters.pairs_size(); ++i)
    SetPair(draft, parameters.pairs(i), checker.In("pairs", i));
}

std::uint32_t PlanAddCollider(PlanDraft& draft, const v1::Collider& collider, const Checker& checker) {
  if (draft.plan.catalog.colliders.size() == kMaxColliders) RefuseMore("colliders", kMaxColliders, checker);
  const std::uint32_t id = AllocateId("collider", draft.next_collider, checker);
  draft.plan.actions.emplace_back(
      [placed = PlaceCollider(draft, id, collider, checker)](World& world) { world.AddCollider(placed); });
  draft.plan.peak_colliders = std::max(draft.plan.peak_colliders, draft.plan.catalog.colliders.size());
  return id;
}

std::uint32_t PlanChangeCollider(PlanDraft& draft, const v1::ChangeCollider& change, const Checker& checker) {
  const std::uint32_t id = FindCollider(draft, change.collider(), checker.In("collider"));
  v1::Collider changed = WithChanges(*draft.plan.catalog.colliders.Find(id), change.changes());
  ForgetCollider(draft, id);
  draft.plan.actions.emplace_back(
      [id, &change, placed = PlaceCollider(draft, id, std::move(changed), checker.In("changes"))](
          World& world) { Change(world, ColliderId{id}, placed, change.changes()); });
  return id;
}

std::uint32_t PlanDriveCollider(PlanDraft& draft, const v1::DriveCollider& drive, const Checker& checker) {
  const std::uint32_t id = FindCollider(draft, drive.collider(), checker.In("collider"));
  const v1::Collider& collider = *draft.plan.catalog.colliders.Find(id);
  RequireDrivable(collider, "collider", checker);
  CheckAlongJoint(collider, drive.velocity(), drive.angular_velocity(), checker);
  draft.plan.actions.emplace_back(
      [change = ToChange(ColliderId{id}, drive)](World& world) { Apply(change, world); });
  return id;
}

std::uint32_t PlanRemoveCollider(PlanDraft& draft, const v1::ColliderRef& ref, const Checker& checker) {
  const std::uint32_t id = FindCollider(draft, ref, checker);
  ForgetCollider(draft, id);
  draft.plan.actions.emplace_back([id](World& world) { world.RemoveCollider(ColliderId{id}); });
  return id;
}

std::uint32_t PlanAddEmitter(PlanDraft& draft, v1::Emitter emitter, const Checker& checker) {
  CatalogDraft& catalog = draft.plan.catalog;
  if (catalog.emitters.size() == physics::kMaxEmitters)
    RefuseMore("emitters", physics::kMaxEmitters, checker);
  const std::uint32_t id = AllocateId("emitter", draft.next_emitter, checker);
  FillDefaults(emitter);
  catalog.parameters.FitPrecisionTo(emitter.particle().radius());
  draft.UseRadius(emitter.particle().radius(), "particle.radius", checker);
  ClaimName("emitter", emitter.name(), id, catalog.emitter_names, checker);
  CountInSetting(draft, SettingBytes(emitter), checker);
  draft.plan.actions.emplace_back(
      [placed = ToEmitter(emitter, draft.UseGroup(emitter.particle().group(), checker))](World& world) {
        world.AddEmitter(placed);
      });
  catalog.emitters.Set(id, std::move(emitter));
  return id;
}

std::uint32_t PlanRemoveEmitter(PlanDraft& draft, const v1::EmitterRef& ref, const Checker& checker) {
  CatalogDraft& catalog = draft.plan.catalog;
  const std::uint32_t id = FindPart("emitter", ref, catalog.emitters, catalog.emitter_names, checker);
  catalog.setting_bytes -= SettingBytes(*catalog.emitters.Find(id));
  catalog.emitter_names.Erase(catalog.emitters.Find(id)->name());
  catalog.emitters.Erase(id);
  draft.plan.actions.emplace_back([id](World& world) { world.RemoveEmitter(physics::EmitterId{id}); });
  return id;
}

}  // namespace carom
