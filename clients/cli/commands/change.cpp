#include "clients/cli/commands/change.h"

#include <fmt/format.h>

#include "clients/cli/calls/meshes.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cli/terminal/warnings.h"
#include "clients/cpp/files/scenes/fields.h"

namespace carom::cli {
namespace {

std::string DescribeAct(const v1::Act& act, const v1::CommandResult& result) {
  const v1::Intent& intent = act.intent();
  std::string action = fmt::format("drove collider {}", result.collider());
  if (intent.has_spawn()) action = fmt::format("spawned particle {}", result.first_particle());
  if (intent.has_strike()) action = fmt::format("struck particle {}", intent.strike().particle());
  if (intent.has_place()) action = fmt::format("placed particle {}", intent.place().particle());
  if (intent.has_steer()) action = "steered";
  if (intent.has_message()) action = "sent the message";
  return fmt::format("{} for {}{}", action, act.seat(),
                     result.limited() ? ", held to the seat's limits" : "");
}

std::string Describe(const v1::Command& command, const v1::CommandResult& result) {
  const std::string particles = Count(result.particle_count(), "particle");
  switch (command.kind_case()) {
    case v1::Command::kSpawn:
    case v1::Command::kSpawnBatch:
      if (result.particle_count() == 0) return "spawned " + particles;
      if (result.particle_count() == 1) return fmt::format("spawned particle {}", result.first_particle());
      return fmt::format("spawned {}, ids {} to {}", particles, result.first_particle(),
                         result.first_particle() + result.particle_count() - 1);
    case v1::Command::kRemove:
      return "removed " + particles;
    case v1::Command::kSetState:
      return fmt::format("set the state of particle {}", command.set_state().id());
    case v1::Command::kChangeParticle:
      return fmt::format("changed particle {}", command.change_particle().id());
    case v1::Command::kImpulse:
      return fmt::format("struck particle {}", command.impulse().id());
    case v1::Command::kSetParameters:
      return "set the parameters";
    case v1::Command::kAddCollider:
      return fmt::format("added collider {}", result.collider());
    case v1::Command::kChangeCollider:
      return fmt::format("changed collider {}", result.collider());
    case v1::Command::kRemoveCollider:
      return fmt::format("removed collider {}", result.collider());
    case v1::Command::kDriveCollider:
      return fmt::format("drove collider {}", result.collider());
    case v1::Command::kAddEmitter:
      return fmt::format("added emitter {}", result.emitter());
    case v1::Command::kRemoveEmitter:
      return fmt::format("removed emitter {}", result.emitter());
    case v1::Command::kReset:
      return "reset";
    case v1::Command::kSetClock:
      if (!command.set_clock().has_paused()) return "set the time scale";
      return command.set_clock().paused() ? "paused" : "resumed";
    case v1::Command::kAct:
      return DescribeAct(command.act(), result);
    case v1::Command::kChangeCounter:
      return "changed the counter " + command.change_counter().name();
    case v1::Command::kSetMetadata:
      return "set the metadata";
    case v1::Command::kEndRound:
      return "ended the round";
    case v1::Command::kChangeSeat:
      return command.change_seat().seat().empty() ? "changed every seat"
                                                  : "changed the seat " + command.change_seat().seat();
    case v1::Command::kSetDisplay:
      return "set the display";
    case v1::Command::kSetScript:
      return command.set_script().source().empty() ? "removed the script" : "set the script";
    case v1::Command::kSetPlayers:
      return "set the players";
    case v1::Command::kSetForce:
      return "set the force";
    default:
      return "applied";
  }
}

void PrintOutcome(const v1::ApplyRequest& request, const v1::ApplyResponse& response) {
  if (response.scheduled()) PrintLine(fmt::format("scheduled for tick {}", response.tick()));
  for (int i = 0; i < response.results_size() && i < request.commands_size(); ++i) {
    PrintLine(fmt::format("tick {}: {}", response.tick(),
                          Printable(Describe(request.commands(i), response.results(i)))));
  }
}

void Apply(const client::Endpoint& server, Change& change) {
  change.prepare();
  const bool single = change.command.kind_case() != v1::Command::KIND_NOT_SET;
  if (single) *change.request.add_commands() = std::move(change.command);
  const client::Connection connection(server);
  UploadMeshes(connection, change.meshes);
  try {
    const v1::ApplyResponse response =
        connection.Apply(change.request, [&] { UploadMeshes(connection, change.meshes); });
    std::uint64_t overlapping = 0;
    for (const v1::CommandResult& result : response.results()) overlapping += result.overlapping();
    WarnOfOverlap(overlapping);
    if (change.json) return PrintLine(ToJson(response));
    PrintOutcome(change.request, response);
  } catch (const client::Error& error) {
    const std::string_view problem = single ? WithinOnlyEntry("commands", error.what()) : error.what();
    if (const auto located = change.file ? change.file->Locate(problem) : std::nullopt)
      throw files::FileError(*located);
    throw client::Error(error.code(), std::string(problem));
  }
}

}  // namespace

Change& AddChange(Subcommands& all, Subcommand subcommand) {
  Subcommand& added = all.emplace_back(std::move(subcommand));
  auto& change = added.MakeState<Change>();
  change.subcommand = &added;
  AddSessionName(added, change.request);
  added.Field("--request-id", change.request, "request_id",
              "Make it harmless to repeat this call with the same id", "ID");
  added.Field("--at-tick", change.request, "at_tick", "Apply it when the session reaches this tick", "TICK");
  added.Flag("--json", change.json, "Print {epoch, tick, results, scheduled}");
  for (Parameter& parameter : added.parameters) parameter.section = "As with every change";
  added.run = [&change](const client::Endpoint& server) { Apply(server, change); };
  return change;
}

void AddMaterial(Subcommand& subcommand, google::protobuf::Message& root, const std::string& prefix) {
  const std::string material = prefix + "material.";
  subcommand.Field("--restitution", root, material + "restitution",
                   "The share of the normal speed that a bounce returns", "E");
  subcommand.Field("--friction", root, material + "friction", "Coulomb's coefficient", "MU");
  subcommand.Field("--rolling-resistance", root, material + "rolling_resistance",
                   "The share of gravity by which a rolling ball slows", "C");
  subcommand.Field("--spinning-resistance", root, material + "spinning_resistance",
                   "The same against spin on the spot. Default: as rolling", "C");
  subcommand.Field("--tangential-restitution", root, material + "tangential_restitution",
                   "The share of the slip that an impact reverses", "E");
  subcommand.Field("--diffuse", root, material + "diffuse",
                   "The share of bounces that leave by the cosine law", "SHARE");
  subcommand.Field("--kick", root, material + "kick", "Added along the normal at each impact, in m/s",
                   "SPEED");
}

void AddAppearance(Subcommand& subcommand, google::protobuf::Message& root, const std::string& prefix) {
  AddMaterial(subcommand, root, prefix);
  subcommand.Field("--group", root, prefix + "group", "The group, for pairs and event filters", "GROUP");
  subcommand.Field("--color", root, prefix + "color", "Quote it, or the shell takes it for a comment",
                   "'#RRGGBB'");
}

void AddReference(Subcommand& subcommand, std::string parameter, google::protobuf::Message& reference) {
  const auto store = [&reference](const std::vector<std::string>& texts) {
    const bool is_id = texts[0].find_first_not_of("0123456789") == std::string::npos;
    files::StoreText(reference, *files::FindField(*reference.GetDescriptor(), is_id ? "id" : "name"),
                     texts[0]);
  };
  subcommand.parameters.push_back({std::move(parameter), "", "Its id or its name", 1, store});
}

}  // namespace carom::cli
