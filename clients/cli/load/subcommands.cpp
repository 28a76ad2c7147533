// load: the options of a run, which puts players or viewers on a server and reports how it held up.
#include <fmt/format.h>

#include <optional>

#include "clients/cli/calls/meshes.h"
#include "clients/cli/load/report.h"
#include "clients/cli/load/run.h"
#include "clients/cli/load/subcommands.h"
#include "clients/cli/terminal/interruption.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/files/text.h"
#include "clients/cpp/rpc/address.h"

namespace carom::cli {
namespace {

using load::Mode;

constexpr double kMaxSeconds = 600;
constexpr double kMaxWarmUpSeconds = 60;
constexpr double kMaxRate = 1000;
constexpr std::uint64_t kMaxClients = 10'000;
constexpr std::uint64_t kMaxParticles = 1'000'000;
constexpr std::uint64_t kDefaultMatches = 200;
constexpr std::uint64_t kDefaultViewers = 500;
constexpr std::uint64_t kDefaultParticles = 10'000;

struct LoadOptions {
  load::Plan plan;
  std::string scene_path;
  std::optional<std::uint64_t> matches;
  std::optional<std::uint64_t> viewers;
  std::optional<std::uint64_t> particles;
  std::optional<double> rate;
  std::optional<double> think_seconds;
  bool json = false;
};

Mode ParseMode(const std::string& text) {
  if (text == "players") return Mode::kPlayers;
  if (text == "viewers") return Mode::kViewers;
  if (text == "latency") return Mode::kLatency;
  throw files::BadValue("expected players, viewers or latency, found " + files::Quote(text));
}

auto StoreNumber(auto& value, double least, double most) {
  return [&value, least, most](const std::vector<std::string>& texts) {
    const double number = files::ParseNumber(texts[0]);
    if (number < least || number > most)
      throw files::BadValue(fmt::format("must be from {} to {}", least, most));
    value = number;
  };
}

auto StoreCount(std::optional<std::uint64_t>& value, std::uint64_t most) {
  return [&value, most](const std::vector<std::string>& texts) {
    value = files::ParseCount(texts[0], UINT64_MAX);
    if (*value == 0 || *value > most) throw files::BadValue(fmt::format("must be from 1 to {}", most));
  };
}

void CheckUsage(const LoadOptions& options) {
  const Mode mode = options.plan.mode;
  const auto refuse_if = [](bool wrong, const char* problem) {
    if (wrong) throw UsageError(problem);
  };
  const bool has_scene = !options.scene_path.empty();
  refuse_if(options.matches && mode != Mode::kPlayers, "--matches is only for players");
  refuse_if(options.think_seconds && mode != Mode::kPlayers, "--think is only for players");
  refuse_if(options.viewers && mode != Mode::kViewers, "--viewers is only for viewers");
  refuse_if(options.particles && (mode != Mode::kViewers || has_scene),
            "--particles is only for viewers without --scene");
  refuse_if(mode == Mode::kLatency && (has_scene || options.rate),
            "latency takes neither --scene nor --rate");
  Require(has_scene || mode != Mode::kPlayers,
          "--scene with a game that has seats, such as examples/hockey.yaml");
}

void CheckSeats(const load::Plan& plan, const std::string& path) {
  if (plan.scene.seats().empty()) throw files::FileError(path, 0, "the scene has no seats for players");
  for (const v1::Seat& seat : plan.scene.seats()) {
    if (seat.colliders().empty() && seat.strikes().empty()) {
      throw files::FileError(
          path, 0, "seat " + files::Quote(seat.name()) + " has no collider to move, and no right to strike");
    }
  }
  if (const std::size_t players = plan.count * plan.scene.seats_size(); players > kMaxClients) {
    throw UsageError(
        fmt::format("--matches: that takes {} players, but the limit is {}", players, kMaxClients));
  }
}

// Fills in the defaults that depend on the mode. The scene's file has been read.
void Complete(LoadOptions& options) {
  load::Plan& plan = options.plan;
  plan.rate = options.rate.value_or(plan.rate);
  plan.think_seconds = options.think_seconds.value_or(plan.think_seconds);
  if (plan.mode == Mode::kPlayers) {
    plan.count = options.matches.value_or(kDefaultMatches);
    CheckSeats(plan, options.scene_path);
  } else if (plan.mode == Mode::kViewers) {
    plan.count = options.viewers.value_or(kDefaultViewers);
    if (options.scene_path.empty())
      plan.scene = load::BouncingScene(options.particles.value_or(kDefaultParticles));
  }
}

void RunAndReport(const client::Endpoint& server, const load::Plan& plan, bool json) {
  const Interruption interruption;
  const load::Result result = load::Run(plan, server, interruption.token());
  Print(json ? load::ReportAsJson(plan.mode, result) + "\n" : load::ReportAsText(plan.mode, result));
  Flush();
  if (interruption.token().stop_requested()) Interruption::EndProgram();

  std::size_t failed = 0;
  for (const auto& [reason, clients] : result.failures) failed += clients;
  if (failed > 0)
    throw std::runtime_error(fmt::format("{} of {} failed", failed, Count(result.clients.size(), "client")));
}

void Load(const client::Endpoint& server, LoadOptions options) {
  CheckUsage(options);
  files::MeshFiles meshes;
  std::optional<files::MessageFile> file;
  if (!options.scene_path.empty()) file.emplace(options.scene_path, options.plan.scene, meshes);
  Complete(options);
  UploadMeshes(client::Connection(server), meshes);
  try {
    RunAndReport(server, options.plan, options.json);
  } catch (const client::Error& error) {
    if (const auto located = file ? file->Locate(error.what()) : std::nullopt)
      throw files::FileError(*located);
    throw;
  }
}

}  // namespace

void AddLoadSubcommand(Subcommands& all) {
  Subcommand& command = all.emplace_back(Subcommand{
      "load", "Sessions", "Put players or viewers on the server, and measure how it holds up",
      R"(It makes sessions of its own, so a token must be an admin's, and deletes them at the end or on Ctrl-C.
Its clients reconnect after a break, and with --stored their sessions outlast a restart of the server.
It exits with 1 if any client failed.

Examples:
  carom load players --scene examples/hockey.yaml --http 127.0.0.1:7451
  carom load viewers --viewers 100 --seconds 10 --json
  carom load latency)"});
  auto& options = command.MakeState<LoadOptions>();
  load::Plan& plan = options.plan;
  const auto add = [&](std::string name, std::string value_name, std::string help, auto store) {
    command.parameters.push_back({std::move(name), std::move(value_name), std::move(help), 1, store});
  };
  add("MODE", "", "players in many matches, viewers of one session, or the latency of commands",
      [&plan](const auto& texts) { plan.mode = ParseMode(texts[0]); });
  command.Text("--scene", options.scene_path, "The players' game, or what the viewers watch", "FILE");
  add("--matches", "COUNT", "Each has all its seats taken. Default: 200",
      StoreCount(options.matches, kMaxClients));
  add("--viewers", "COUNT", "Default: 500", StoreCount(options.viewers, kMaxClients));
  add("--particles", "COUNT", "For viewers without --scene: balls in a cube. Default: 10000",
      StoreCount(options.particles, kMaxParticles));
  add("--rate", "HZ", "Frames, and a player's moves, in a second. Default: 20",
      StoreNumber(options.rate, 1, kMaxRate));
  add("--think", "SECONDS", "How long a player thinks before a strike, on average. Default: 20",
      StoreNumber(options.think_seconds, 0, kMaxSeconds));
  add("--seconds", "SECONDS", "How long to measure, up to 600. Default: 30",
      StoreNumber(plan.seconds, 1, kMaxSeconds));
  add("--warm-up", "SECONDS", "How long to run before that, up to 60. Default: 3",
      StoreNumber(plan.warm_up_seconds, 0, kMaxWarmUpSeconds));
  add("--http", "HOST:PORT", "The server's HTTP address, from whose metrics it takes the lateness of ticks",
      [&plan](const auto& texts) {
        try {
          static_cast<void>(client::HostOf(texts[0]));
        } catch (const client::Error& error) {
          throw files::BadValue(error.what());
        }
        plan.http_address = texts[0];
      });
  command.Flag("--stored", plan.stored, "Keep its sessions in the store. Default: they are ephemeral");
  command.Flag("--json", options.json, "Print the figures as JSON");
  command.run = [&](const client::Endpoint& server) { Load(server, options); };
}

}  // namespace carom::cli
