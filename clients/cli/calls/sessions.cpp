// list, create and delete.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "clients/cli/calls/meshes.h"
#include "clients/cli/calls/new_session.h"
#include "clients/cli/calls/subcommands.h"
#include "clients/cli/terminal/describe.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cli/terminal/warnings.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/shower_scene.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

using Labels = google::protobuf::Map<std::string, std::string>;

constexpr const char* kSessionsSection = "Sessions";

void PrintSessions(const std::vector<v1::SessionInfo>& sessions) {
  std::size_t name_width = 4;
  std::size_t clock_width = 5;
  std::size_t storage_width = 7;
  for (const v1::SessionInfo& info : sessions) {
    name_width = std::max(name_width, info.name().size());
    clock_width = std::max(clock_width, DescribeClock(info).size());
    storage_width = std::max(storage_width, DescribeStorage(info).size());
  }
  constexpr std::string_view kRow = "{:<{}}  {:>10}  {:>6}  {:>9}  {:>9}  {:>7}  {:>5}  {:<{}}  {:<{}}  {}";
  PrintLine(fmt::format(kRow, "NAME", name_width, "TICK", "RATE", "PARTICLES", "COLLIDERS", "VIEWERS",
                        "SEATS", "CLOCK", clock_width, "STORAGE", storage_width, "LABELS"));
  for (const v1::SessionInfo& info : sessions) {
    if (!info.set_aside().empty()) {
      PrintLine(Printable(fmt::format("{:<{}}  set aside: {}", info.name(), name_width, info.set_aside())));
      continue;
    }
    const std::string seats =
        info.seat_count() == 0 ? "-" : fmt::format("{}/{}", info.seats_taken(), info.seat_count());
    const std::string labels =
        info.labels().empty() ? "-" : fmt::format("{}", fmt::join(Assignments(info.labels()), " "));
    std::string remarks = DescribeLobby(info);
    if (!remarks.empty()) remarks = fmt::format("  ({})", remarks);
    if (!info.stop_reason().empty()) remarks += "  stopped: " + info.stop_reason();
    PrintLine(Printable(fmt::format(kRow, info.name(), name_width, info.tick(), info.tick_rate(),
                                    info.particle_count(), info.collider_count(), info.viewer_count(), seats,
                                    DescribeClock(info), clock_width, DescribeStorage(info), storage_width,
                                    labels + remarks)));
  }
}

void PrintChanges(const client::Connection& connection, const v1::WatchSessionsRequest& request, bool json) {
  connection.WatchSessions(request, [json](const v1::WatchSessionsResponse& response) {
    if (json) {
      PrintLine(ToJson(response));
    } else {
      for (const std::string& name : response.removed()) PrintLine("removed " + Printable(name));
      for (const v1::SessionInfo& info : response.added()) PrintLine("added " + Printable(info.name()));
    }
    Flush();
    return true;
  });
}

void AddList(Subcommands& all) {
  Subcommand& list = all.emplace_back(Subcommand{"list", kSessionsSection, "List the sessions", R"(Examples:
  carom list --json
  carom list --label game=hockey --label ranked --free-seat
  carom list --watch --game hockey)"});
  auto& request = list.MakeState<v1::ListSessionsRequest>();
  auto& changes = list.MakeState<v1::WatchSessionsRequest>();
  bool& watch = list.MakeState<bool>();
  bool& json = list.MakeState<bool>();
  list.Field("--label", request, "labels", "Only those with this label; with KEY alone, of any value",
             "KEY=VALUE");
  list.Field("--free-seat", request, "free_seat", "Only those with a free seat");
  list.Field("--game", changes, "game", "Only the matches of this game", "NAME");
  list.Flag("--watch", watch, R"(Print "added NAME" for each, and go on with each that is added or removed)");
  list.Flag("--json", json,
            R"(Print {"sessions": [...]}; with --watch, a line of {removed, added} each time)");
  list.run = [&](const client::Endpoint& server) {
    Require(!watch || !request.free_seat(), "--watch or --free-seat, not both");
    *changes.mutable_labels() = request.labels();
    if (watch) return PrintChanges(client::Connection(server), changes, json);
    std::vector<v1::SessionInfo> sessions = client::Connection(server).ListSessions(request);
    std::erase_if(sessions, [&](const v1::SessionInfo& info) {
      return !changes.game().empty() && !info.name().starts_with(changes.game() + "~");
    });
    if (!json) return PrintSessions(sessions);
    std::string objects;
    for (const v1::SessionInfo& info : sessions) AppendJson(info, objects.append(objects.empty() ? "" : ","));
    PrintLine(R"({"sessions":[)" + objects + "]}");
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

// Returns nothing for a model, which gets a scene made for it.
std::optional<files::MessageFile> LoadScene(const std::string& path, v1::Scene& scene,
                                            files::MeshFiles& meshes) {
  if (!files::IsMeshFile(path)) return ReadScene(path, scene, meshes);
  const auto& [hash, mesh] = meshes.Load(path);
  scene = files::ShowerScene(hash, files::BoundsOf(mesh));
  return std::nullopt;
}

v1::SessionInfo Create(const client::Endpoint& server, v1::CreateSessionRequest request,
                       const std::string& path) {
  const Labels given = request.scene().labels();
  request.clear_scene();
  files::MeshFiles meshes;
  const std::optional<files::MessageFile> file = LoadScene(path, *request.mutable_scene(), meshes);
  Labels& labels = *request.mutable_scene()->mutable_labels();
  const bool file_has_labels = !labels.empty();
  for (const auto& [key, value] : given) labels[key] = value;
  const client::Connection connection(server);
  UploadMeshes(connection, meshes);
  try {
    const v1::CreateSessionResponse response =
        connection.Create(std::move(request), [&] { UploadMeshes(connection, meshes); });
    WarnOfOverlap(response.overlapping());
    return response.info();
  } catch (const client::Error& error) {
    std::string problem = error.what();
    if (!given.empty() && problem.starts_with("labels")) {
      if (!file_has_labels) throw;
      problem += " (here, or in a --label)";
    }
    if (const auto located = file ? file->Locate(problem) : std::nullopt) throw files::FileError(*located);
    throw;
  }
}

void AddCreate(Subcommands& all) {
  Subcommand& create = all.emplace_back(Subcommand{
      "create", kSessionsSection, "Start a session from a scene, or shower balls on a model", R"(Examples:
  carom create demo scene.yaml
  carom create cow cow.obj
  carom create final examples/hockey.yaml --label league=north --idle-timeout 600
  echo '{particles: [{velocity: [1, 0, 0]}]}' | carom create one - --paused)"});
  auto& request = create.MakeState<v1::CreateSessionRequest>();
  auto& path = create.MakeState<std::string>();
  AddSessionName(create, request);
  create.Text("SCENE", path, "A YAML or JSON scene, - for standard input, or a mesh file");
  create.Field("--label", request, "scene.labels", "Add a label, or replace the scene's of that key",
               "KEY=VALUE");
  create.parameters.back().field_path = "labels";
  AddNewSessionOptions(create, request, "created",
                       [&](const client::Endpoint& server) { return Create(server, request, path); });
}

// Puts each asset's absolute path in place of its hash.
void NameAssetFiles(v1::Looks& looks, const files::MeshFiles& loaded) {
  const auto name_file = [&](v1::Asset& asset) {
    for (const auto& [path, content] : loaded.assets()) {
      if (asset.hash() != content.hash) continue;
      asset.clear_hash();
      asset.set_file(path.string());
    }
  };
  for (v1::BallLook& look : *looks.mutable_balls()) {
    if (look.has_texture()) name_file(*look.mutable_texture());
  }
  for (v1::Model& model : *looks.mutable_models()) name_file(*model.mutable_asset());
  for (v1::Sound& sound : *looks.mutable_sounds()) name_file(*sound.mutable_asset());
}

void AddScene(Subcommands& all) {
  Subcommand& subcommand = all.emplace_back(Subcommand{
      "scene", kSessionsSection, "Write a scene file as a binary Scene message; needs no server",
      R"(Its meshes and its script are inline, and its assets have absolute paths. This lets a program in another
language read files exactly as carom does.

Example:
  carom scene examples/knot.yaml > knot.binpb)"});
  auto& path = subcommand.MakeState<std::string>();
  subcommand.Text("SCENE", path, "A YAML or JSON scene, - for standard input, or a mesh file");
  bool& json = subcommand.MakeState<bool>();
  subcommand.Flag("--json", json, "Print it as JSON instead, with hashes in place of its meshes and assets");
  subcommand.run = [&](const client::Endpoint&) {
    v1::Scene scene;
    files::MeshFiles meshes;
    LoadScene(path, scene, meshes);
    if (json) return PrintLine(ToJson(scene));
    if (scene.has_looks()) NameAssetFiles(*scene.mutable_looks(), meshes);
    for (v1::Collider& collider : *scene.mutable_colliders()) {
      for (const auto& [file, loaded] : meshes.by_path()) {
        if (collider.mesh().hash() != loaded.hash) continue;
        v1::Mesh& mesh = *collider.mutable_mesh();
        mesh.clear_hash();
        mesh.mutable_vertices()->Add(loaded.mesh.vertices.begin(), loaded.mesh.vertices.end());
        mesh.mutable_triangles()->Add(loaded.mesh.triangles.begin(), loaded.mesh.triangles.end());
      }
    }
    std::string bytes;
    if (!scene.SerializeToString(&bytes))
      throw std::runtime_error("with its meshes, the scene is over 2 GiB");
    Print(bytes);
  };
}

void AddDelete(Subcommands& all) {
  Subcommand& remove = all.emplace_back(
      Subcommand{"delete", kSessionsSection, "End a session", "Example:\n  carom delete demo"});
  auto& request = remove.MakeState<v1::DeleteSessionRequest>();
  AddSessionName(remove, request);
  remove.run = [&](const client::Endpoint& server) {
    client::Connection(server).DeleteSession(request.session());
    PrintLine("deleted " + Printable(request.session()));
  };
}

}  // namespace

void AddSessionSubcommands(Subcommands& all) {
  AddList(all);
  AddCreate(all);
  AddDelete(all);
  AddScene(all);
}

}  // namespace carom::cli
