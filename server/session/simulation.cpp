#include "server/session/simulation.h"

#include <algorithm>
#include <utility>

#include "server/session/limits.h"
#include "server/session/resources.h"

namespace carom::session {
namespace {

// Starting from the time keeps a session's epochs above those of any earlier one of the same name.
std::uint64_t FirstEpoch() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

std::size_t MemoryFor(std::size_t particles, std::size_t colliders, std::size_t pairs) {
  return kSessionBytes + particles * kParticleBytes + colliders * kColliderBytes + pairs * kPairBytes;
}

v1::Setting Describe(const Catalog& catalog, const Scene& scene) {
  v1::Setting setting;
  const physics::Environment& environment = catalog.parameters.environment;
  SetVector(*setting.mutable_gravity(), environment.gravity);
  SetVector(*setting.mutable_wind(), environment.wind);
  setting.set_drag(environment.drag);
  setting.set_precision(catalog.parameters.precision);
  for (const auto& [id, collider] : catalog.colliders) {
    v1::PlacedCollider& placed = *setting.add_colliders();
    placed.set_id(id);
    *placed.mutable_collider() = collider;
  }
  for (const auto& [groups, pair] : catalog.pairs) *setting.add_pairs() = pair;
  if (scene.camera) *setting.mutable_camera() = *scene.camera;
  return setting;
}

}  // namespace

Simulation::Simulation(Scene scene, Resources& resources)
    : resources_(resources),
      scene_(std::move(scene)),
      lease_(resources.held),
      events_lease_(resources.held),
      world_(scene_.tick_rate, scene_.seed),
      epoch_(FirstEpoch()) {
  BeginBatch(scene_.batch);
  std::ignore = ContinueBatch([] { return false; });
}

std::vector<ShapeOrder> Simulation::MissingShapes(const Batch& batch) const {
  try {
    return MakePlan(batch).missing_shapes;
  } catch (const Refusal&) {
    // Whether the batch is refused is decided when it begins, which may be many ticks from now.
    return {};
  }
}

void Simulation::BeginBatch(BatchPtr batch) {
  Plan plan = MakePlan(*batch);
  // The plan keeps the shapes that it found and the batch those built here, so a second plan lacks none.
  if (!plan.missing_shapes.empty()) {
    for (auto& shape : BuildShapes(plan.missing_shapes, resources_.held))
      batch->shapes.push_back(std::move(shape));
    plan = MakePlan(*batch);
  }
  lease_.Reserve(
      MemoryFor(std::max<std::size_t>(plan.peak_particles, world_.slot_count()),
                std::max(plan.peak_colliders, catalog_.colliders.size()), plan.catalog.pairs.size()),
      "the session");
  batch_ = std::move(batch);
  plan_ = std::move(plan);
  next_action_ = 0;
}

std::optional<Outcome> Simulation::ContinueBatch(const ShouldYield& should_yield) {
  const LongWork long_work(std::max<std::size_t>(plan_->peak_particles, world_.slot_count()));
  while (next_action_ < plan_->actions.size()) {
    plan_->actions[next_action_++](world_);
    if (next_action_ < plan_->actions.size() && should_yield()) return std::nullopt;
  }
  CommitCatalog(std::move(plan_->catalog));
  Outcome outcome = std::move(plan_->outcome);
  plan_.reset();
  batch_.reset();
  if (outcome.reset) {
    ++epoch_;
    events_lease_.Settle(0);
  }
  lease_.Settle(MemoryFor(world_.slot_count(), catalog_.colliders.size(), catalog_.pairs.size()));
  NoteChange();
  return outcome;
}

bool Simulation::ContinueTick(const physics::StepOptions& options) {
  if (!world_.Step(options)) return false;
  // The world holds each event twice: as a worker found it, and in time order.
  events_lease_.Settle(2 * world_.events().list.capacity() * sizeof(physics::Event));
  NoteChange();
  return true;
}

SharedBytes Simulation::Setting() {
  if (setting_) return setting_;
  // A stalled viewer can hold on to an old one, so the bytes carry their own lease.
  const auto leased = std::make_shared<std::pair<std::string, Lease>>(
      Describe(catalog_, scene_).SerializeAsString(), Lease(resources_.transit));
  leased->second.Settle(leased->first.size());
  setting_ = SharedBytes(leased, &leased->first);
  return setting_;
}

Plan Simulation::MakePlan(const Batch& batch) const {
  const LongWork long_work(world_.slot_count() + batch.commands.size() + scene_.batch->commands.size());
  return Planner(world_, catalog_, scene_, resources_.meshes).Make(batch);
}

void Simulation::CommitCatalog(CatalogDraft draft) {
  if (draft.parameters != catalog_.parameters || draft.colliders.has_changes() || draft.pairs.has_changes()) {
    ++setting_revision_;
    setting_ = nullptr;
  }
  const bool new_groups = !group_names_ || draft.groups.has_changes();
  std::move(draft).Commit(catalog_);
  if (!new_groups) return;
  std::vector<std::string> names(catalog_.groups.size());
  for (const auto& [name, group] : catalog_.groups) names[group] = name;
  group_names_ = std::make_shared<const std::vector<std::string>>(std::move(names));
}

void Simulation::NoteChange() {
  ++revision_;
  changed_at_ = std::chrono::system_clock::now();
}

}  // namespace carom::session
