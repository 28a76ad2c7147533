// list, create and delete.
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "clients/cli/json.h"
#include "clients/cli/output.h"
#include "clients/cli/subcommands.h"
#include "clients/cpp/files/shower_scene.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

constexpr const char* kSection = "Sessions";

void PrintSessions(const std::vector<v1::SessionInfo>& sessions) {
  std::size_t width = 4;
  for (const v1::SessionInfo& info : sessions) width = std::max(width, info.name().size());
  constexpr std::string_view kRow = "{:<{}}  {:>10}  {:>6}  {:>9}  {:>9}  {:>7}  {}";
  PrintLine(fmt::format(kRow, "NAME", width, "TICK", "RATE", "PARTICLES", "COLLIDERS", "VIEWERS", "CLOCK"));
  for (const v1::SessionInfo& info : sessions) {
    PrintLine(fmt::format(kRow, Printable(info.name()), width, info.tick(), info.tick_rate(),
                          info.particle_count(), info.collider_count(), info.viewer_count(),
                          DescribeClock(info)));
  }
}

void AddList(Subcommands& all) {
  Subcommand& list =
      all.emplace_back(Subcommand{"list", kSection, "List the sessions", "Example:\n  carom list --json"});
  bool& json = list.Keep<bool>();
  list.Flag("--json", json, "Print {\"sessions\": [...]}");
  list.run = [&json](const client::Endpoint& server) {
    const std::vector<v1::SessionInfo> sessions = client::Connection(server).ListSessions();
    if (!json) return PrintSessions(sessions);
    v1::ListSessionsResponse response;
    response.mutable_sessions()->Add(sessions.begin(), sessions.end());
    PrintLine(ToJson(response));
  };
}

files::MessageFile ReadScene(const std::filesystem::path& path, v1::Scene& scene, files::MeshFiles& meshes) {
  try {
    return {path, scene, meshes};
  } catch (const files::FileError& error) {
    const std::string extension = files::Lower(path.extension().string());
    if (extension.empty() || extension == ".yaml" || extension == ".yml" || extension == ".json") throw;
    throw std::runtime_error(
        fmt::format("{} (it was read as a scene; a model must be OBJ, STL, PLY, glTF or GLB, and a snapshot "
                    "needs \"carom restore\")",
                    error.what()));
  }
}

v1::SessionInfo Create(const client::Endpoint& server, v1::CreateSessionRequest request,
                       const std::string& path) {
  files::MeshFiles meshes;
  std::optional<files::MessageFile> file;
  if (files::IsMeshFile(path)) {
    const auto& [hash, mesh] = meshes.Load(path);
    *request.mutable_scene() = files::ShowerScene(hash, files::BoundsOf(mesh));
  } else {
    file = ReadScene(path, *request.mutable_scene(), meshes);
  }
  const client::Connection connection(server);
  UploadMeshes(connection, meshes);
  try {
    return connection.CreateSession(std::move(request));
  } catch (const client::Error& error) {
    if (const auto located = file ? file->Locate(error.what()) : std::nullopt)
      throw files::FileError(*located);
    throw;
  }
}

void AddCreate(Subcommands& all) {
  Subcommand& create = all.emplace_back(
      Subcommand{"create", kSection, "Start a session from a scene, or shower balls on a model", R"(Examples:
  carom create demo scene.yaml
  carom create cow cow.obj
  echo '{particles: [{velocity: [1, 0, 0]}]}' | carom create one - --paused)"});
  auto& request = create.Keep<v1::CreateSessionRequest>();
  auto& path = create.Keep<std::string>();
  AddSessionName(create, request);
  create.Text("SCENE", path, "A YAML or JSON scene, - for standard input, or a mesh file");
  AddNewSessionOptions(create, request, "created",
                       [&](const client::Endpoint& server) { return Create(server, request, path); });
}

void AddDelete(Subcommands& all) {
  Subcommand& remove =
      all.emplace_back(Subcommand{"delete", kSection, "End a session", "Example:\n  carom delete demo"});
  auto& request = remove.Keep<v1::DeleteSessionRequest>();
  AddSessionName(remove, request);
  remove.run = [&](const client::Endpoint& server) {
    client::Connection(server).DeleteSession(request.session());
    PrintLine("deleted " + Printable(request.session()));
  };
}

}  // namespace

void AddSessionName(Subcommand& subcommand, google::protobuf::Message& request) {
  subcommand.Field("NAME", request, "session", "The session");
}

std::string DescribeClock(const v1::SessionInfo& info) {
  if (info.paused()) return "paused";
  std::string clock = "running";
  if (info.time_scale() != 1) clock += fmt::format(" at {:g}x", info.time_scale());
  if (info.overloaded()) clock += fmt::format(", slowed to {:.1f} ticks/s", info.measured_tick_rate());
  return clock;
}

void AddNewSessionOptions(Subcommand& subcommand, google::protobuf::Message& request, const std::string& verb,
                          const std::function<v1::SessionInfo(const client::Endpoint& server)>& make) {
  bool& json = subcommand.Keep<bool>();
  subcommand.Field("--paused", request, "paused", "Wait for step or resume");
  subcommand.Field("--request-id", request, "request_id",
                   "Make it harmless to repeat this call with the same id", "ID");
  subcommand.Flag("--json", json, "Print the session's figures as JSON");
  subcommand.run = [&json, verb, make](const client::Endpoint& server) {
    const v1::SessionInfo info = make(server);
    if (json) return PrintLine(ToJson(info));
    PrintLine(fmt::format("{} {}{}: {}, {}, {}", verb, Printable(info.name()),
                          info.tick() == 0 ? "" : fmt::format(" at tick {}", info.tick()),
                          Count(info.particle_count(), "particle"), Count(info.collider_count(), "collider"),
                          DescribeClock(info)));
  };
}

void AddSessionSubcommands(Subcommands& all) {
  AddList(all);
  AddCreate(all);
  AddDelete(all);
}

}  // namespace carom::cli
