#include "server/broadcast/force_pages.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "server/broadcast/arrays.h"
#include "server/core/queries/describe.h"
#include "server/core/validation/convert.h"
#include "server/core/validation/limits.h"

namespace carom::server {
namespace {

// At most about a mebibyte.
constexpr std::size_t kCollidersPerPage = 2048;
constexpr std::size_t kForceRowsPerPage = 10'000;

std::size_t PageCount(std::size_t items, std::size_t per_page) { return (items + per_page - 1) / per_page; }

template <class Item>
std::span<const Item> PageOf(const std::vector<Item>& items, std::size_t page, std::size_t per_page) {
  return std::span(items).subspan(page * per_page, std::min(per_page, items.size() - page * per_page));
}

v1::ColliderState StateOf(const Simulation& simulation, const physics::ColliderForce& load) {
  v1::ColliderState state =
      DescribeCollider(static_cast<std::uint32_t>(load.collider), simulation.world(), simulation.catalog());
  SetVector(*state.mutable_force(), load.force);
  SetVector(*state.mutable_torque(), load.torque);
  return state;
}

}  // namespace

Pages ColliderPages(const Simulation& simulation, const v1::GetStateResponse& header, MemoryBudget& budget) {
  struct Copy {
    MemoryReservation reservation;
    std::vector<physics::ColliderForce> triangles;
    std::vector<v1::ColliderState> colliders;
  };
  physics::Forces forces = simulation.world().MeasureForces();
  const std::size_t bytes =
      forces.on_colliders.size() * kRecordBytes + std::span(forces.on_triangles).size_bytes();
  const auto copy = std::make_shared<Copy>(
      Copy{MemoryReservation(budget, bytes, "the forces"), std::move(forces.on_triangles)});
  for (const physics::ColliderForce& load : forces.on_colliders)
    copy->colliders.push_back(StateOf(simulation, load));

  const std::size_t lead = std::max<std::size_t>(PageCount(copy->colliders.size(), kCollidersPerPage), 1);
  return {lead + PageCount(copy->triangles.size(), kForceRowsPerPage),
          [header, lead, copy](std::size_t page) {
            v1::GetStateResponse response = header;
            if (page < lead) {
              for (const v1::ColliderState& state : PageOf(copy->colliders, page, kCollidersPerPage))
                *response.add_colliders() = state;
              return Message(response);
            }
            std::string& rows = *response.mutable_triangle_forces()->mutable_rows();
            for (const physics::ColliderForce& load : PageOf(copy->triangles, page - lead, kForceRowsPerPage))
              AppendBytes(rows, load.collider, load.triangle, load.force);
            return Message(response);
          }};
}

Pages ContactPages(const Simulation& simulation, const v1::GetStateResponse& header, MemoryBudget& budget) {
  std::vector<physics::ContactForce> listed = simulation.world().ListContacts();
  MemoryReservation reservation(budget, listed.capacity() * sizeof(physics::ContactForce), "the contacts");
  const auto copy = std::make_shared<std::pair<std::vector<physics::ContactForce>, MemoryReservation>>(
      std::move(listed), std::move(reservation));
  return {std::max<std::size_t>(PageCount(copy->first.size(), kForceRowsPerPage), 1),
          [header, copy](std::size_t page) {
            v1::GetStateResponse response = header;
            std::string& rows = *response.mutable_contacts()->mutable_rows();
            for (const physics::ContactForce& contact : PageOf(copy->first, page, kForceRowsPerPage)) {
              AppendBytes(rows, contact.particle, contact.other, contact.position, contact.normal,
                          contact.force, contact.collider, contact.triangle);
            }
            return Message(response);
          }};
}

}  // namespace carom::server
