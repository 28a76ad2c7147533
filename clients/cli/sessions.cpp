// list, create, info and delete.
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

std::string DescribeClock(const v1::SessionInfo& info) {
  if (info.paused()) return "paused";
  std::string clock = "running";
  if (info.time_scale() != 1) clock += fmt::format(" at {:g}x", info.time_scale());
  if (info.overloaded()) clock += fmt::format(", slowed to {:.1f} ticks/s", info.measured_tick_rate());
  return clock;
}

std::string DescribeVector(const google::protobuf::RepeatedField<double>& vector) {
  return vector.empty() ? "[0, 0, 0]" : fmt::format("[{:g}]", fmt::join(vector, ", "));
}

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
  list.run = [&json](const std::string& server) {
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
        fmt::format("{} (it was read as a scene; a model must be OBJ, STL, PLY, glTF or GLB)", error.what()));
  }
}

v1::SessionInfo Create(const std::string& server, v1::CreateSessionRequest request, const std::string& path) {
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
  bool& json = create.Keep<bool>();
  AddSessionName(create, request);
  create.Text("SCENE", path, "A YAML or JSON scene, - for standard input, or a mesh file");
  create.Field("--paused", request, "paused", "Wait at tick 0 for step or resume");
  create.Field("--request-id", request, "request_id", "Make it harmless to repeat this call with the same id",
               "ID");
  create.Flag("--json", json, "Print the session's figures as JSON");
  create.run = [&](const std::string& server) {
    const v1::SessionInfo info = Create(server, request, path);
    PrintLine(json ? ToJson(info)
                   : fmt::format("created {}: {}, {}, {}", Printable(info.name()),
                                 Count(info.particle_count(), "particle"),
                                 Count(info.collider_count(), "collider"), DescribeClock(info)));
  };
}

std::string DescribeCollider(const v1::PlacedCollider& placed) {
  const v1::Collider& collider = placed.collider();
  const auto* shape = v1::Collider::descriptor()->FindFieldByNumber(collider.shape_case());
  return fmt::format("{} {}{}{} at {}, group {}", placed.id(),
                     collider.name().empty() ? "" : collider.name() + ": ",
                     collider.hollow() ? "hollow " : "", shape == nullptr ? "unknown shape" : shape->name(),
                     DescribeVector(collider.position()), collider.group());
}

void PrintInfo(const v1::SessionInfo& info, const v1::Setting& setting) {
  const auto row = [](std::string_view label, const std::string& text) {
    PrintLine(fmt::format("{:<11}{}", label, Printable(text)));
  };
  row("name", info.name());
  row("clock", DescribeClock(info));
  row("tick", fmt::format("{} ({:g} s at {:g} ticks/s, {:.3f} ms to compute each)", info.tick(),
                          static_cast<double>(info.tick()) / info.tick_rate(), info.tick_rate(),
                          1000 * info.tick_seconds()));
  row("particles", fmt::format("{} ({} lost beyond the world's extent)", info.particle_count(), info.lost()));
  row("impacts", fmt::format("{} ({} cut short)", info.impacts(), Count(info.cut_short(), "flight")));
  row("viewers", fmt::format("{} (precision {:g} m)", info.viewer_count(), setting.precision()));
  row("gravity", DescribeVector(setting.gravity()));
  row("wind", DescribeVector(setting.wind()));
  row("drag", fmt::format("{:g}", setting.drag()));
  for (const v1::PlacedCollider& collider : setting.colliders()) row("collider", DescribeCollider(collider));
  for (const v1::Pair& pair : setting.pairs()) {
    row("pair", fmt::format("{}: {}", fmt::join(pair.groups(), " and "),
                            files::Lower(v1::Pair::Response_Name(pair.response()))));
  }
}

void AddInfo(Subcommands& all) {
  Subcommand& info =
      all.emplace_back(Subcommand{"info", kSection, "Show a session's clock, parameters and colliders",
                                  "Example:\n  carom info demo --json"});
  auto& request = info.Keep<v1::GetSessionRequest>();
  bool& json = info.Keep<bool>();
  AddSessionName(info, request);
  info.Flag("--json", json, R"(Print {"info": ..., "setting": ...})");
  info.run = [&](const std::string& server) {
    const v1::GetSessionResponse session = client::Connection(server).GetSession(request.session());
    if (json) return PrintLine(ToJson(session));
    PrintInfo(session.info(), session.setting());
  };
}

void AddDelete(Subcommands& all) {
  Subcommand& remove =
      all.emplace_back(Subcommand{"delete", kSection, "End a session", "Example:\n  carom delete demo"});
  auto& request = remove.Keep<v1::DeleteSessionRequest>();
  AddSessionName(remove, request);
  remove.run = [&](const std::string& server) {
    client::Connection(server).DeleteSession(request.session());
    PrintLine("deleted " + Printable(request.session()));
  };
}

}  // namespace

void AddSessionName(Subcommand& subcommand, google::protobuf::Message& request) {
  subcommand.Field("NAME", request, "session", "The session");
}

void AddSessionSubcommands(Subcommands& all) {
  AddList(all);
  AddCreate(all);
  AddInfo(all);
  AddDelete(all);
}

}  // namespace carom::cli
