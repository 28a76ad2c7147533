// state: particles are printed as they come, so memory does not grow with their number.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "clients/cli/calls/forces.h"
#include "clients/cli/calls/subcommands.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

void PrintJson(const client::Connection& connection, v1::GetStateRequest request) {
  request.set_colliders(true);
  ForceReport forces;
  bool started = false;
  const char* separator = "\n";
  std::string json;
  connection.GetState(request, [&](const v1::GetStateResponse& chunk) {
    forces.Add(chunk);
    json.clear();
    if (!std::exchange(started, true)) {
      json = fmt::format(R"({{"epoch":{},"tick":{},"time":{},"hash":{},"particles":[)", chunk.epoch(),
                         chunk.tick(), chunk.time(), ToJson(chunk.hash()));
    }
    for (const v1::Particle& particle : chunk.particles()) {
      json += std::exchange(separator, ",\n");
      AppendJson(particle, json);
    }
    Print(json);
  });
  Print("]");
  forces.PrintJson(request.contacts());
  PrintLine("}");
}

double Length(const google::protobuf::RepeatedField<double>& vector) {
  return std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
}

void PrintTable(const client::Connection& connection, v1::GetStateRequest request) {
  request.set_omit_particles(request.colliders() || request.contacts());
  ForceReport forces;
  constexpr std::string_view kRow = "{:>8}  {:>38}  {:>38}  {:>9}  {:>8}  {:<8} {}";
  const auto columns = [](const auto& vector) { return fmt::format("{:>12.6g}", fmt::join(vector, " ")); };
  bool started = false;
  connection.GetState(request, [&](const v1::GetStateResponse& chunk) {
    forces.Add(chunk);
    if (!std::exchange(started, true)) {
      PrintLine(
          fmt::format("tick {}, time {:g} s, hash {}", chunk.tick(), chunk.time(), Printable(chunk.hash())));
      if (!request.omit_particles())
        PrintLine(fmt::format(kRow, "ID", "POSITION", "VELOCITY", "SPIN", "RADIUS", "MOTION", "GROUP"));
    }
    for (const v1::Particle& particle : chunk.particles()) {
      PrintLine(fmt::format(
          kRow, particle.id(), columns(particle.position()), columns(particle.velocity()),
          fmt::format("{:.4g}", Length(particle.spin())), fmt::format("{:g}", particle.radius()),
          files::Lower(v1::Particle::Motion_Name(particle.motion())), Printable(particle.group())));
    }
  });
  if (request.colliders()) forces.PrintColliders();
  if (request.contacts()) forces.PrintContacts();
}

}  // namespace

void AddStateSubcommand(Subcommands& all) {
  Subcommand& state = all.emplace_back(
      Subcommand{"state", "Sessions", "Print every particle at one tick, or the forces",
                 R"(Without --json, the tables of --colliders and --contacts take the place of the particles.

Examples:
  carom state demo --json | jq '.particles[0].position'
  carom state demo --colliders --contacts)"});
  auto& request = state.MakeState<v1::GetStateRequest>();
  bool& json = state.MakeState<bool>();
  AddSessionName(state, request);
  state.Field("--colliders", request, "colliders", "List the colliders, and the force and torque on each");
  state.Field("--contacts", request, "contacts", "List the lasting contacts, and their forces");
  state.Flag("--json", json, "Print {epoch, tick, time, hash, particles, colliders}, in full precision");
  state.run = [&](const client::Endpoint& server) {
    (json ? PrintJson : PrintTable)(client::Connection(server), request);
  };
}

}  // namespace carom::cli
