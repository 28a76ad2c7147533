// One subcommand for each query of the protocol, and query for a batch of them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "clients/cli/calls/subcommands.h"
#include "clients/cli/terminal/describe.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/message_file.h"

namespace carom::cli {
namespace {

constexpr const char* kQueriesSection = "Queries";

// `unit` is that of the hits' times, which are distances in a cast.
void PrintRoute(const v1::Route& route, std::string_view unit) {
  for (const v1::Hit& hit : route.hits()) {
    std::string met = hit.particle() != 0 ? fmt::format("particle {}", hit.particle())
                                          : fmt::format("collider {}", hit.collider());
    if (hit.has_triangle()) met += fmt::format(", triangle {},", hit.triangle());
    PrintLine(fmt::format("hits {} after {:g} {}: centre {}, normal {}", met, hit.time(), unit,
                          DescribeVector(hit.center()), DescribeVector(hit.normal())));
  }
  if (route.hits().empty()) PrintLine("hits nothing");
  PrintLine("ends at " + DescribeVector(route.position()));
}

void PrintOverlap(const v1::Overlapping& found) {
  const auto listed = [](const auto& ids) {
    return ids.empty() ? "none" : fmt::format("{}", fmt::join(ids, " "));
  };
  const std::uint64_t more = found.particles_dropped();
  PrintLine("particles  " + listed(found.particles()) + (more == 0 ? "" : fmt::format(" and {} more", more)));
  PrintLine("colliders  " + listed(found.colliders()));
}

void PrintTotals(const v1::Totals& totals) {
  const auto row = [](std::string_view label, const std::string& text) {
    PrintLine(fmt::format("{:<19}{}", label, text));
  };
  const auto joules = [](double energy) { return fmt::format("{:.9g} J", energy + 0.0); };
  row("particles", fmt::format("{} ({} moving)", totals.particle_count(), totals.moving_count()));
  row("mass", fmt::format("{:.9g} kg", totals.mass()));
  row("kinetic energy", joules(totals.kinetic_energy()));
  row("rotational energy", joules(totals.rotational_energy()));
  row("potential energy", joules(totals.potential_energy()));
  if (totals.part_energy() != 0) row("energy of parts", joules(totals.part_energy()));
  row("total energy", joules(totals.kinetic_energy() + totals.rotational_energy() +
                             totals.potential_energy() + totals.part_energy()));
  row("momentum", DescribeVector(totals.momentum()) + " kg m/s");
  row("angular momentum", DescribeVector(totals.angular_momentum()) + " kg m^2/s");
  // A pressure is a third of the tensor's trace.
  const auto scalar = [](const auto& tensor) { return (tensor[0] + tensor[4] + tensor[8]) / 3; };
  if (totals.pressure_size() == 9) {
    row("pressure", fmt::format("{:.9g} Pa", scalar(totals.pressure()) + 0.0));
  } else if (totals.pressure_volume_size() == 9) {
    row("pressure x volume", joules(scalar(totals.pressure_volume())));
  }
}

void PrintAnswer(const v1::Query& query, const v1::Answer& answer) {
  if (answer.has_route()) PrintRoute(answer.route(), query.has_cast() ? "m" : "s");
  if (answer.has_overlapping()) PrintOverlap(answer.overlapping());
  if (answer.has_totals()) PrintTotals(answer.totals());
}

struct QueryCall {
  Subcommand* subcommand = nullptr;
  v1::QueryRequest request;
  // Runs after the parameters are stored, and before the server is called.
  std::function<void()> prepare = [] {};
  // Holds the batch. Without it, the request has one query.
  std::optional<files::MessageFile> file;
  bool json = false;
};

v1::QueryResponse Send(const client::Endpoint& server, const QueryCall& call) {
  try {
    return client::Connection(server).Query(call.request);
  } catch (const client::Error& error) {
    if (!call.file) throw client::Error(error.code(), std::string(WithinOnlyEntry("queries", error.what())));
    if (const auto located = call.file->Locate(error.what())) throw files::FileError(*located);
    throw;
  }
}

QueryCall& AddQuery(Subcommands& all, Subcommand subcommand) {
  Subcommand& added = all.emplace_back(std::move(subcommand));
  auto& call = added.MakeState<QueryCall>();
  call.subcommand = &added;
  AddSessionName(added, call.request);
  added.Flag("--json", call.json, "Print {epoch, tick, answers}, in full precision");
  added.run = [&call](const client::Endpoint& server) {
    call.prepare();
    const v1::QueryResponse response = Send(server, call);
    if (call.json) return PrintLine(ToJson(response));
    for (int i = 0; i < response.answers_size(); ++i) {
      if (call.file)
        PrintLine(fmt::format("{}queries[{}] at tick {}:", i == 0 ? "" : "\n", i, response.tick()));
      PrintAnswer(call.request.queries(i), response.answers(i));
    }
  };
  return call;
}

// For a cast or a trace.
void AddRouteOptions(Subcommand& subcommand, google::protobuf::Message& root) {
  subcommand.Field("--reflections", root, "reflections", "How many to follow before the last hit. Default: 0",
                   "N");
  subcommand.Field("--group", root, "reach.group", "Pass what this group passes", "GROUP");
  subcommand.Field("--ignore-particle", root, "reach.ignore_particle",
                   "Pass this one, such as the ball that is aimed", "ID");
  subcommand.Field("--ignore-particles", root, "reach.ignore_particles", "Meet only colliders");
}

void AddCast(Subcommands& all) {
  QueryCall& call = AddQuery(
      all, {"cast", kQueriesSection, "Send a ray or a ball in a straight line, and list what it hits",
            R"(Examples:
  carom cast demo --origin 0,5,0 --direction 0,-1,0
  carom cast pool --origin -0.6,0.03,0 --direction 1,0,0.5 --radius 0.0286 --reflections 3 --ignore-particle 1)"});
  Subcommand& subcommand = *call.subcommand;
  v1::Cast& cast = *call.request.add_queries()->mutable_cast();
  subcommand.Field("--origin", cast, "origin", "In m");
  subcommand.Field("--direction", cast, "direction", "Required, and of any length but zero");
  subcommand.Field("--radius", cast, "radius", "In m. Default: a ray", "R");
  subcommand.Field("--distance", cast, "distance", "The length of the whole path. Default: no limit",
                   "METRES");
  AddRouteOptions(subcommand, cast);
  call.prepare = [&] { Require(!cast.direction().empty(), "--direction"); };
}

void AddTrace(Subcommands& all) {
  QueryCall& call = AddQuery(
      all,
      {"trace", kQueriesSection, "Throw a ball under gravity, and list what it would hit",
       R"(It feels no drag or friction, and all else stands still. For the true outcome, use fork and step.

Example:
  carom trace demo --position 0,2,0 --velocity 3,4,0 --restitution 0.8 --reflections 5)"});
  Subcommand& subcommand = *call.subcommand;
  v1::Trace& trace = *call.request.add_queries()->mutable_trace();
  subcommand.Field("--position", trace, "position", "In m");
  subcommand.Field("--velocity", trace, "velocity", "In m/s");
  subcommand.Field("--radius", trace, "radius", "In m. Default: 0.05", "R");
  subcommand.Field("--restitution", trace, "restitution", "The ball's own. Default: 1", "E");
  subcommand.Field("--seconds", trace, "seconds", "How long to follow it. Default: 10", "SECONDS");
  AddRouteOptions(subcommand, trace);
}

void AddOverlap(Subcommands& all) {
  QueryCall& call =
      AddQuery(all, {"overlap", kQueriesSection, "List the particles and colliders that a sphere touches",
                     "Example:\n  carom overlap demo --position 0,1,0 --radius 0.5"});
  v1::Overlap& overlap = *call.request.add_queries()->mutable_overlap();
  call.subcommand->Field("--position", overlap, "position", "In m");
  call.subcommand->Field("--radius", overlap, "radius", "In m. Default: a point", "R");
}

void AddBatch(Subcommands& all) {
  QueryCall& call =
      AddQuery(all, {"query", kQueriesSection, "Answer a file of queries, all about one tick", R"(Example:
  carom query demo - --json <<END
  queries:
    - cast: {origin: [0, 5, 0], direction: [0, -1, 0], reflections: 2}
    - overlap: {position: [0, 1, 0], radius: 0.5}
    - totals:
END)"});
  auto& path = call.subcommand->MakeState<std::string>();
  call.subcommand->Text("FILE", path, "YAML or JSON, or - for standard input");
  call.prepare = [&] {
    // What the command line says overrides the file.
    const v1::QueryRequest given = call.request;
    files::MeshFiles no_meshes;
    call.file.emplace(path, call.request, no_meshes);
    call.request.MergeFrom(given);
  };
}

}  // namespace

void AddQuerySubcommands(Subcommands& all) {
  AddCast(all);
  AddTrace(all);
  AddOverlap(all);
  AddQuery(all, {"totals", kQueriesSection, "Sum the mass, energy, momentum and pressure of all particles",
                 "Example:\n  carom totals demo --json | jq '.answers[0].totals.kinetic_energy'"})
      .request.add_queries()
      ->mutable_totals();
  AddBatch(all);
}

}  // namespace carom::cli
