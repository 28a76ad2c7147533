#include "server/broadcast/state_copy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include "server/broadcast/deferred_frames.h"
#include "server/core/physics/world_snapshot.h"
#include "server/core/queries/describe.h"
#include "server/runtime/worker_pool.h"

namespace carom::server {
namespace {

// About a millisecond of a network thread's time, which other calls on that thread must wait for.
constexpr std::size_t kParticlesPerPage = 2048;
constexpr std::size_t kWrappedBytes = 80;  // For each particle in periodic space.

}  // namespace

StateCopy::Maker StateCopy::Begin(Simulation& simulation, MemoryBudget& budget) try {
  physics::World& world = simulation.world_to_publish();
  const auto copy = std::make_shared<StateCopy>(StateCopy(Empty{}, simulation, budget));
  // A particle that changes before its turn is copied twice.
  const auto snapshot_reservation = std::make_shared<MemoryReservation>(
      budget, 2 * std::size_t{world.slot_count()} * sizeof(physics::ParticleSnapshot), "a copy of the state");
  return Memoize<StateCopy>([copy, snapshot_reservation, count = world.particle_count(),
                             flight = world.flight(), finish_snapshot = world.BeginSnapshot()] {
    copy->rows_.reserve(count);
    for (const physics::ParticleSnapshot& particle : finish_snapshot().slots) {
      if (particle.id == physics::ParticleId{}) continue;
      const geometry::Arc now = flight.ArcAt(particle.path, copy->tick_);
      const physics::Body& body = particle.body;
      if (copy->wrapped_by_ && particle.extras)
        copy->wrapped_by_->emplace(particle.id, particle.extras->wrapped_by);
      copy->rows_.push_back({particle.id,
                             {now.position, now.velocity, particle.spin},
                             body.radius,
                             body.mass,
                             body.color,
                             body.group,
                             particle.path.motion});
    }
    snapshot_reservation->SetUsed(0);
    copy->SortRows();
    return std::shared_ptr<const StateCopy>(copy);
  });
} catch (const StatusError&) {
  return nullptr;
}

StateCopy::StateCopy(Empty /*tag*/, const Simulation& simulation, MemoryBudget& budget)
    : reservation_(
          budget,
          simulation.world().particle_count() *
              (sizeof(Row) + (simulation.world().flight().space().is_periodic() ? kWrappedBytes : 0)),
          "a copy of the state"),
      epoch_(simulation.epoch()),
      tick_(simulation.world().tick()),
      time_(static_cast<double>(tick_) / simulation.world().tick_rate()),
      group_names_(simulation.group_names()) {
  if (simulation.world().flight().space().is_periodic()) wrapped_by_.emplace();
}

Vec3 StateCopy::UnwrappedPosition(const Row& row) const {
  if (!wrapped_by_) return row.state.position;
  const auto found = wrapped_by_->find(row.id);
  return found == wrapped_by_->end() ? row.state.position : row.state.position + found->second;
}

StateCopy::StateCopy(const Simulation& simulation, MemoryBudget& budget, const replication::ViewFilter* view)
    : StateCopy(Empty{}, simulation, budget) {
  const physics::World& world = simulation.world();
  const physics::Slot slots = world.slot_count();
  const LongWork long_work(slots);
  rows_.reserve(world.particle_count());
  for (physics::Slot slot = 0; slot < slots; ++slot) {
    if (!world.IsOccupied(slot)) continue;
    const physics::Body body = world.BodyOf(slot);
    const physics::State state = world.StateOf(slot);
    if (view != nullptr && !view->Shows(body.group, state.position, body.radius)) continue;
    if (wrapped_by_) wrapped_by_->emplace(world.IdOf(slot), world.WrappedBy(slot));
    rows_.push_back(
        {world.IdOf(slot), state, body.radius, body.mass, body.color, body.group, world.PathOf(slot).motion});
  }
  SortRows();
}

// The rows are in order already unless a slot has been used again.
void StateCopy::SortRows() {
  if (!std::ranges::is_sorted(rows_, {}, &Row::id)) std::ranges::sort(rows_, {}, &Row::id);
}

std::size_t StateCopy::page_count() const {
  return std::max<std::size_t>(1, (rows_.size() + kParticlesPerPage - 1) / kParticlesPerPage);
}

void StateCopy::AppendArrays(const Columns& columns, v1::ParticleArrays& arrays, std::size_t first,
                             std::size_t count) const {
  const std::span<const Row> rows = std::span(rows_).subspan(first, std::min(count, rows_.size() - first));
  const auto append = [&](std::string* array, const auto& value_of) {
    for (const Row& row : rows) AppendBytes(*array, value_of(row));
  };
  using v1::Selection;
  append(arrays.mutable_ids(), [](const Row& row) { return row.id; });
  if (columns[Selection::POSITION])
    append(arrays.mutable_positions(), [](const Row& row) { return row.state.position; });
  if (columns[Selection::VELOCITY])
    append(arrays.mutable_velocities(), [](const Row& row) { return row.state.velocity; });
  if (columns[Selection::SPIN]) append(arrays.mutable_spins(), [](const Row& row) { return row.state.spin; });
  if (columns[Selection::RADIUS]) append(arrays.mutable_radii(), [](const Row& row) { return row.radius; });
  if (columns[Selection::MASS]) append(arrays.mutable_masses(), [](const Row& row) { return row.mass; });
  if (columns[Selection::COLOR]) {
    append(arrays.mutable_colors(), [](const Row& row) {
      return row.color == physics::kNoColor ? -1 : static_cast<std::int32_t>(row.color);
    });
  }
  if (columns[Selection::MOTION]) {
    append(arrays.mutable_motions(),
           [](const Row& row) { return static_cast<std::uint8_t>(ToMessage(row.motion)); });
  }
  if (columns[Selection::UNWRAPPED_POSITION])
    append(arrays.mutable_unwrapped_positions(), [&](const Row& row) { return UnwrappedPosition(row); });
  if (!columns[Selection::GROUP]) return;
  const std::vector<std::uint16_t> numbers = NumbersAmong(*group_names_, *arrays.mutable_group_names());
  append(arrays.mutable_groups(), [&](const Row& row) { return numbers[row.group]; });
}

std::size_t StateCopy::ArrayBytes(const Columns& columns) const {
  // By column, after the id.
  constexpr std::array<std::size_t, Columns().size()> kBytes{8, 24, 24, 24, 8, 8, 2, 4, 1, 24};
  std::size_t each = kBytes[0];
  for (std::size_t column = 1; column < kBytes.size(); ++column) each += columns[column] ? kBytes[column] : 0;
  return each * rows_.size();
}

void StateCopy::AddParticles(std::size_t page, const replication::ViewFilter* view,
                             google::protobuf::RepeatedPtrField<v1::Particle>& particles) const {
  const std::size_t end = std::min(rows_.size(), (page + 1) * kParticlesPerPage);
  for (std::size_t i = page * kParticlesPerPage; i < end; ++i) {
    const Row& row = rows_[i];
    if (view != nullptr && !view->Shows(row.group, row.state.position, row.radius)) continue;
    v1::Particle& particle = *particles.Add();
    particle.set_id(static_cast<std::uint64_t>(row.id));
    SetVector(*particle.mutable_position(), row.state.position);
    SetVector(*particle.mutable_velocity(), row.state.velocity);
    SetVector(*particle.mutable_spin(), row.state.spin);
    particle.set_radius(row.radius);
    particle.set_mass(row.mass);
    particle.set_group((*group_names_)[row.group]);
    if (row.color != physics::kNoColor) particle.set_color(fmt::format("#{:06x}", row.color));
    particle.set_motion(ToMessage(row.motion));
    if (wrapped_by_) SetVector(*particle.mutable_unwrapped_position(), UnwrappedPosition(row));
  }
}

}  // namespace carom::server
