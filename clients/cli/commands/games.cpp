// The subcommands that run a game: they keep the score, end the round, act for a seat, replace the script
// and remove a member.
#include <fmt/format.h>

#include <stdexcept>
#include <string_view>

#include "clients/cli/commands/change.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/files/scenes/fields.h"
#include "clients/cpp/files/script_file.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

constexpr const char* kGames = "Games";

void AddChangeCounter(Subcommands& all) {
  Change& change = AddChange(all, {"change-counter", kGames, "Add to a counter, such as a score, or set it",
                                   R"(A rule that waits for the counter acts at once.

Examples:
  carom change-counter hockey red --add -1
  carom change-counter hockey blue --set 6)"});
  v1::ChangeCounter& counter = *change.command.mutable_change_counter();
  change.subcommand->Field("COUNTER", counter, "name", "One of the scene's counters");
  change.subcommand->Field("--add", counter, "add", "A whole number, which may be negative", "N");
  change.subcommand->Field("--set", counter, "set", "Its new value", "N");
  change.prepare = [&] {
    Require(counter.change_case() != v1::ChangeCounter::CHANGE_NOT_SET, "--add or --set");
  };
}

void AddSetMetadata(Subcommands& all) {
  Change& change = AddChange(all, {"set-metadata", kGames, "Set a text that every viewer receives",
                                   R"(carom-viewer shows the one under "title".

Examples:
  carom set-metadata hockey title 'The final, first leg'
  carom set-metadata hockey title '')"});
  v1::SetMetadata& metadata = *change.command.mutable_set_metadata();
  auto& key = change.subcommand->MakeState<std::string>();
  change.subcommand->Text("KEY", key, "Other keys stay as they are");
  change.subcommand->parameters.push_back(
      {"VALUE", "", "An empty one removes the key", 1, [&](const std::vector<std::string>& texts) {
         files::StoreEntry(metadata, *files::FindField(*v1::SetMetadata::descriptor(), "entries"), key,
                           texts[0]);
       }});
}

void AddEndRound(Subcommands& all) {
  Change& change = AddChange(all, {"end-round", kGames, "End the round, with or without a winner",
                                   "Example:\n  carom end-round hockey --winner red --restart-after 5"});
  v1::EndRound& end = *change.command.mutable_end_round();
  change.subcommand->Field("--winner", end, "winner", "A seat, or any short text. Default: nobody", "WHO");
  change.subcommand->Field("--restart-after", end, "restart_after",
                           "Reset the session this much later. Default: never", "SECONDS");
}

bool IsWholeIntent(const v1::Intent& intent) {
  const bool moves = intent.move().position_size() + intent.move().rotation_size() > 0;
  const bool strikes = intent.strike().particle() != 0 && !intent.strike().impulse().empty();
  const bool places = intent.place().particle() != 0 && !intent.place().position().empty();
  const bool steers = intent.steer().force_size() + intent.steer().torque_size() > 0;
  return moves || strikes || places || steers || intent.has_drive() || intent.has_message();
}

void AddAct(Subcommands& all) {
  Change& change = AddChange(all, {"act", kGames, "Do what a seat's player could, within its limits",
                                   R"(Examples:
  carom act hockey red --to-position 0.2,0,0.5
  carom act range left --spawn --velocity 0,3,-8
  carom act pool first --strike 1 --impulse 0.5,0,0
  carom act pool first --place 1 --at -0.6,0.03,0
  carom act arena north --force 2,0,0
  carom act table player --drive-collider "left flipper" --drive-to 30
  carom act table player --message nudge)"});
  Subcommand& subcommand = *change.subcommand;
  v1::Act& act = *change.command.mutable_act();
  subcommand.Field("SEAT", act, "seat", "Whether or not a player holds it");
  const auto add = [&](const char* section, const char* option, const std::string& path, const char* help,
                       const char* value_name = "") {
    subcommand.Field(option, act, "intent." + path, help, value_name);
    subcommand.parameters.back().section = section;
  };
  add("Moving", "--to-position", "move.position", "In m");
  add("Moving", "--to-rotation", "move.rotation", "In degrees");
  add("Moving", "--collider", "move.collider", "Default: the seat's first", "NAME");
  add("Moving", "--seconds", "move.seconds", "The least that the move takes", "SECONDS");
  bool& spawn = subcommand.MakeState<bool>();
  subcommand.Flag("--spawn", spawn, "Spawn the seat's particle. The next three imply it");
  subcommand.parameters.back().section = "Spawning";
  add("Spawning", "--group", "spawn.group", "Default: the seat's first", "GROUP");
  add("Spawning", "--position", "spawn.position", "Default: the particle's own");
  add("Spawning", "--velocity", "spawn.velocity", "Added to the particle's own");
  add("Striking", "--strike", "strike.particle", "The particle", "ID");
  add("Striking", "--impulse", "strike.impulse", "In N s");
  add("Striking", "--offset", "strike.offset", "From the centre to where it acts, in m");
  add("Placing", "--place", "place.particle", "The particle", "ID");
  add("Placing", "--at", "place.position", "Where its centre goes, in m");
  add("Steering", "--force", "steer.force", "In N. It holds until the next, and 0,0,0 lets go");
  add("Steering", "--torque", "steer.torque", "In N m");
  add("Steering", "--steer-group", "steer.group", "Default: the seat's first", "GROUP");
  add("Driving a hinge or a slider", "--drive-to", "drive.to", "In degrees or m", "POSITION");
  add("Driving a hinge or a slider", "--drive-speed", "drive.speed", "In rad/s or m/s", "SPEED");
  add("Driving a hinge or a slider", "--drive-collider", "drive.collider", "Default: the seat's first",
      "NAME");
  add("Messages", "--message", "message", "For the scene's script", "TEXT");
  change.prepare = [&] {
    v1::Intent& intent = *act.mutable_intent();
    if (spawn && intent.kind_case() == v1::Intent::KIND_NOT_SET) intent.mutable_spawn();
    Require(intent.has_spawn() || (!spawn && IsWholeIntent(intent)),
            "one of: --to-position or --to-rotation, --spawn, --strike with --impulse, --place with --at, "
            "--force or --torque, --drive-to or --drive-speed, or --message");
  };
}

void AddSetScript(Subcommands& all) {
  Change& change = AddChange(
      all, {"set-script", kGames, "Replace a session's script",
            R"(The new script takes over the old one's state and timers. If a failure has stopped the
session, resume it afterwards.

Example:
  carom set-script table rules.lua)"});
  Subcommand& subcommand = *change.subcommand;
  v1::Script& script = *change.command.mutable_set_script();
  auto& path = subcommand.MakeState<std::string>();
  subcommand.Text("FILE", path, "Lua, or - for standard input");
  subcommand.parameters.back().field_path = "source";
  subcommand.Field("--group", script, "groups",
                   "Of the events about particles, give it only those of these groups", "GROUP,...");
  subcommand.Field("--min-impulse", script, "min_impulse", "Give it no lighter impact, in N s", "IMPULSE");
  change.prepare = [&] {
    script.set_source(files::ReadScript(path == "-" ? "/dev/stdin" : path));
    // An editor that is saving the file must not take the script away.
    if (script.source().empty()) throw files::FileError(path, 0, "is empty");
  };
  subcommand.run = [&path, apply = subcommand.run](const client::Endpoint& server) {
    try {
      apply(server);
    } catch (const client::Error& error) {
      // As compilers write it, so that an editor can go to the line.
      constexpr std::string_view kLine = "line ";
      const std::string_view problem = error.what();
      if (!problem.starts_with(kLine)) throw;
      throw std::runtime_error(fmt::format("{}:{}", path, problem.substr(kLine.size())));
    }
  };
}

std::uint64_t FindMember(const client::Connection& connection, const std::string& session,
                         const std::string& who) {
  Require(!who.empty(), "a member's id or a seat");
  if (who.find_first_not_of("0123456789") == std::string::npos) return files::ParseCount(who, UINT64_MAX);
  const v1::GetSessionResponse found = connection.GetSession(session);
  for (const v1::Member& member : found.members()) {
    if (member.seat() == who) return member.id();
  }
  throw std::runtime_error(fmt::format("nobody holds a seat {} in {}", files::Quote(who), session));
}

void AddKick(Subcommands& all) {
  Subcommand& kick =
      all.emplace_back(Subcommand{"kick", kGames, "Take a player's or a spectator's place away",
                                  R"("carom info" lists the members. Whoever is kicked may join again.

Examples:
  carom kick hockey red
  carom kick hockey 3)"});
  auto& request = kick.MakeState<v1::LeaveRequest>();
  auto& who = kick.MakeState<std::string>();
  AddSessionName(kick, request);
  kick.Text("MEMBER", who, "Its id, or the name of its seat");
  kick.run = [&](const client::Endpoint& server) {
    const client::Connection connection(server);
    request.set_member(FindMember(connection, request.session(), who));
    connection.Leave(request);
    PrintLine(fmt::format("kicked member {}", request.member()));
  };
}

}  // namespace

void AddGameCommands(Subcommands& all) {
  AddChangeCounter(all);
  AddSetMetadata(all);
  AddEndRound(all);
  AddAct(all);
  AddSetScript(all);
  AddKick(all);
}

}  // namespace carom::cli
