#include "server/session/reads.h"

#include <fmt/format.h>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "server/broadcast/collider_tracker.h"
#include "server/broadcast/force_pages.h"
#include "server/broadcast/frames.h"

namespace carom::server {

std::vector<Pages> StateReply(const Simulation& simulation, const v1::GetStateRequest& request,
                              MemoryBudget& transit) {
  const LongWork long_work(simulation.world().slot_count());
  const physics::World& world = simulation.world();
  v1::GetStateResponse header;
  header.set_epoch(simulation.epoch());
  header.set_tick(world.tick());
  header.set_time(static_cast<double>(world.tick()) / world.tick_rate());
  header.set_hash(fmt::format("{:016x}", world.Hash()));

  std::vector<Pages> parts;
  if (request.colliders()) parts.push_back(ColliderPages(simulation, header, transit));
  if (request.contacts()) parts.push_back(ContactPages(simulation, header, transit));
  if (!request.omit_particles()) {
    const replication::ViewFilter view{.groups = simulation.catalog().GroupsNamed(request.arrays().groups())};
    auto copy = std::make_shared<const StateCopy>(simulation, transit, view.groups.all() ? nullptr : &view);
    std::optional<Columns> columns;
    if (request.has_arrays()) columns = CheckedColumns(request.arrays(), Checker());
    parts.push_back(StatePages(std::move(copy), header, columns));
  }
  std::erase_if(parts, [](const Pages& pages) { return pages.count == 0; });
  if (parts.empty()) parts.push_back({1, [header](std::size_t) { return Message(header); }});
  return parts;
}

void ReplyWithState(const SessionState& state, const v1::GetStateRequest& request, Outbox& caller) {
  for (Pages& pages : StateReply(state.simulation, request, state.memory.transit))
    caller.Send(std::move(pages));
  caller.Close();
}

void ReplyWithDescription(SessionState& state, Outbox& caller) {
  Simulation& simulation = state.simulation;
  v1::GetSessionResponse response;
  *response.mutable_info() = state.info;
  const Entries& labels = simulation.scene().labels;
  response.mutable_info()->mutable_labels()->insert(labels.begin(), labels.end());
  AddColliderStates(simulation, response);
  const Entries& metadata = simulation.catalog().metadata;
  response.mutable_metadata()->insert(metadata.begin(), metadata.end());
  state.seating.roster().List(*response.mutable_members());
  Message message(response);
  message.Share(v1::GetSessionResponse::kSettingFieldNumber, simulation.Setting());
  message.Share(v1::GetSessionResponse::kStandingFieldNumber, simulation.Standing());
  caller.Reply(std::move(message));
}

}  // namespace carom::server
