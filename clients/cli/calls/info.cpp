// info: all of a session but its particles, as labelled rows.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "clients/cli/calls/subcommands.h"
#include "clients/cli/terminal/describe.h"
#include "clients/cli/terminal/json.h"
#include "clients/cli/terminal/output.h"
#include "clients/cpp/connection.h"
#include "clients/cpp/files/text.h"

namespace carom::cli {
namespace {

void PrintRow(std::string_view label, const std::string& text) {
  PrintLine(fmt::format("{:<11}{}", label, Printable(text)));
}

bool IsZero(const google::protobuf::RepeatedField<double>& vector) {
  return std::ranges::all_of(vector, [](double number) { return number == 0; });
}

std::string IdAndName(std::uint32_t id, const std::string& name) {
  return name.empty() ? std::to_string(id) : fmt::format("{} {}:", id, name);
}

// Null if the list has nothing about that collider.
template <typename Entry>
const Entry* FindById(const google::protobuf::RepeatedPtrField<Entry>& entries, std::uint32_t id) {
  const auto found =
      std::find_if(entries.begin(), entries.end(), [id](const Entry& entry) { return entry.id() == id; });
  return found == entries.end() ? nullptr : &*found;
}

std::string DescribeMotion(const v1::ColliderMotion& motion) {
  std::string text;
  if (!IsZero(motion.velocity()))
    text += fmt::format(", moving at {} m/s", DescribeVector(motion.velocity()));
  if (!IsZero(motion.angular_velocity()))
    text += fmt::format(", turning at {} rad/s", DescribeVector(motion.angular_velocity()));
  if (!text.empty() && motion.has_stops_at()) text += fmt::format(" until tick {}", motion.stops_at());
  return text;
}

// Of a hinge or a slider. `unit` is that of its limits.
template <typename Joint>
std::string DescribeJoint(const Joint& joint, std::string_view unit, std::string_view force_unit) {
  std::string text;
  if (joint.limits_size() == 2)
    text += fmt::format(" from {:g} to {:g} {}", joint.limits(0), joint.limits(1), unit);
  if (joint.stiffness() > 0) text += ", on a spring";
  if (joint.has_motor())
    text += fmt::format(", with a motor of {:g} {}", joint.motor().max_force(), force_unit);
  return text;
}

std::string DescribeMechanism(const v1::Collider& collider) {
  std::string text;
  if (collider.mesh().smooth() > 0)
    text += fmt::format(", smooth under {:g} degrees", collider.mesh().smooth());
  if (collider.hidden()) text += ", hidden";
  if (collider.one_sided()) text += ", one-sided";
  if (!IsZero(collider.pivot())) text += ", pivot " + DescribeVector(collider.pivot());
  if (collider.has_hinge()) {
    text += ", hinged about " + DescribeVector(collider.hinge().axis()) +
            DescribeJoint(collider.hinge(), "degrees", "N m");
  }
  if (collider.has_slider()) {
    text += ", sliding along " + DescribeVector(collider.slider().axis()) +
            DescribeJoint(collider.slider(), "m", "N");
  }
  if (!IsZero(collider.oscillate().amplitude())) {
    text += fmt::format(", oscillating by {} m at {:g} Hz", DescribeVector(collider.oscillate().amplitude()),
                        collider.oscillate().frequency());
  }
  if (!IsZero(collider.surface_velocity()))
    text += fmt::format(", a belt at {} m/s", DescribeVector(collider.surface_velocity()));
  return text;
}

void PrintCollider(const v1::PlacedCollider& placed, const v1::GetSessionResponse& session) {
  const v1::Collider& collider = placed.collider();
  const auto* shape = v1::Collider::descriptor()->FindFieldByNumber(collider.shape_case());
  const v1::ColliderMotion* motion = FindById(session.motions(), placed.id());
  std::string text = fmt::format(
      "{} {}{} at {}, group {}", IdAndName(placed.id(), collider.name()), collider.hollow() ? "hollow " : "",
      shape == nullptr ? "unknown shape" : shape->name(),
      DescribeVector(motion == nullptr ? collider.position() : motion->position()), collider.group());
  text += DescribeMechanism(collider);
  if (motion != nullptr) text += DescribeMotion(*motion);
  if (const v1::SensorCount* count = FindById(session.sensors(), placed.id())) {
    text += collider.absorb() ? fmt::format(", {} absorbed", count->entered())
                              : fmt::format(", {} entered, {} inside", count->entered(), count->inside());
  }
  PrintRow(collider.sensor() ? "sensor" : "collider", text);
}

void PrintEmitter(const v1::PlacedEmitter& placed) {
  const v1::Emitter& emitter = placed.emitter();
  const v1::Spawn& particle = emitter.particle();
  PrintRow("emitter",
           fmt::format("{} {:g} a second at {}{}", IdAndName(placed.id(), emitter.name()),
                       emitter.has_rate() ? emitter.rate() : 10, DescribeVector(particle.position()),
                       particle.count() > 0 ? fmt::format(", {} in all", particle.count()) : ""));
}

void PrintFigures(const v1::SessionInfo& info, const v1::Setting& setting) {
  PrintRow("name", info.name());
  PrintRow("clock", DescribeClock(info));
  if (!info.stop_reason().empty()) PrintRow("stopped", info.stop_reason());
  PrintRow("storage", DescribeStorage(info));
  PrintRow("tick", fmt::format("{} ({:g} s at {:g} ticks/s, {:.3f} ms to compute each)", info.tick(),
                               static_cast<double>(info.tick()) / info.tick_rate(), info.tick_rate(),
                               1000 * info.tick_seconds()));
  PrintRow("particles",
           fmt::format("{} ({} lost beyond the world's extent)", info.particle_count(), info.lost()));
  PrintRow("impacts", fmt::format("{} ({} cut short)", info.impacts(), Count(info.cut_short(), "time")));
  for (const v1::Shortfall& shortfall : info.shortfalls()) PrintRow("cut short", shortfall.what());
  PrintRow("viewers", fmt::format("{} (precision {:g} m)", info.viewer_count(), setting.precision()));
}

void PrintParameters(const v1::Setting& setting) {
  PrintRow("gravity", DescribeVector(setting.gravity()));
  PrintRow("wind", DescribeVector(setting.wind()));
  PrintRow("drag", fmt::format("{:g}", setting.drag()));
  if (setting.air().density() > 0) PrintRow("air", fmt::format("{:g} kg/m^3", setting.air().density()));
  if (setting.max_speed() > 0) PrintRow("max speed", fmt::format("{:g} m/s", setting.max_speed()));
  if (!IsZero(setting.plane_lock())) PrintRow("plane lock", DescribeVector(setting.plane_lock()));
  if (!IsZero(setting.periodic())) PrintRow("periodic", DescribeVector(setting.periodic()) + " m");
  for (const v1::Attractor& attractor : setting.attractors()) {
    PrintRow("attractor",
             fmt::format("strength {:g} at {}", attractor.strength(), DescribeVector(attractor.position())));
  }
  for (const v1::WindRegion& region : setting.wind_regions()) {
    PrintRow("region", fmt::format("wind {} around {}", DescribeVector(region.wind()),
                                   DescribeVector(region.position())));
  }
}

std::string DescribeRights(const v1::Seat& seat, const v1::Rights& switches) {
  std::string text;
  const auto add = [&](std::string_view verb, const std::string& name, bool is_off) {
    text += fmt::format("; {} {}{}", verb, name.empty() ? "default" : name, is_off ? " (off)" : "");
  };
  for (const v1::Control& control : seat.colliders())
    add("moves", control.name(), switches.has_move() && !switches.move());
  for (const v1::SpawnRight& right : seat.spawns())
    add("spawns", right.particle().group(), switches.has_spawn() && !switches.spawn());
  for (const v1::StrikeRight& right : seat.strikes())
    add("strikes", right.group(), switches.has_strike() && !switches.strike());
  for (const v1::PlaceRight& right : seat.places())
    add("places", right.group(), switches.has_place() && !switches.place());
  for (const v1::SteerRight& right : seat.steers())
    add("steers", right.group(), switches.has_steer() && !switches.steer());
  if (seat.has_messages()) add("sends", "messages", switches.has_message() && !switches.message());
  return text;
}

std::string DescribeAttendee(const v1::Member& member) {
  return DescribeMember(member) + (member.connected() ? "" : ", away") + (member.ready() ? ", ready" : "");
}

void PrintSeat(const v1::Seat& seat, const v1::GetSessionResponse& session) {
  const auto& standings = session.standing().seats();
  const auto found = std::ranges::find(standings, seat.name(), [](const auto& each) { return each.name(); });
  const v1::SeatStanding& standing = found == standings.end() ? v1::SeatStanding::default_instance() : *found;
  std::string holder =
      standing.stand_in().empty() ? "free" : "free, played by " + ToJson(standing.stand_in());
  for (const v1::Member& member : session.members()) {
    if (member.seat() == seat.name()) holder = DescribeAttendee(member);
  }
  PrintRow("seat", fmt::format("{}: {}{}", seat.name(), holder, DescribeRights(seat, standing.rights())));
  if (!standing.status().empty())
    PrintRow("status", fmt::format("for {}: {}", seat.name(), standing.status()));
}

void PrintLobby(const v1::SessionInfo& info) {
  if (info.is_game()) return PrintRow("lobby", "a game: players meet in its matches");
  if (info.unlisted()) PrintRow("lobby", "private: players join it by name");
  if (info.locked()) PrintRow("lobby", "locked: nobody takes a seat until the next round");
  if (info.players_needed() > 0) PrintRow("lobby", "needs " + Count(info.players_needed(), "more player"));
}

void PrintGame(const v1::GetSessionResponse& session) {
  PrintLobby(session.info());
  for (const std::string& label : Assignments(session.info().labels())) PrintRow("label", label);
  for (const std::string& entry : Assignments(session.metadata())) PrintRow("metadata", entry);
  const v1::Standing& standing = session.standing();
  if (const std::string score = DescribeStanding(standing); !score.empty()) {
    PrintRow("score", standing.has_restart_at()
                          ? fmt::format("{}; the next round starts at tick {}", score, standing.restart_at())
                          : score);
  }
  if (!standing.status().empty()) PrintRow("status", standing.status());
  for (const v1::Card::Row& row : standing.card().rows())
    PrintRow("card", fmt::format("{}", fmt::join(row.cells(), " | ")));
  for (const v1::Seat& seat : session.setting().seats()) PrintSeat(seat, session);
  for (const v1::Member& member : session.members()) {
    if (member.seat().empty()) PrintRow("spectator", DescribeAttendee(member));
  }
}

void PrintSession(const v1::GetSessionResponse& session) {
  const v1::Setting& setting = session.setting();
  PrintFigures(session.info(), setting);
  PrintGame(session);
  PrintParameters(setting);
  for (const v1::PlacedCollider& collider : setting.colliders()) PrintCollider(collider, session);
  for (const v1::PlacedEmitter& emitter : setting.emitters()) PrintEmitter(emitter);
  for (const v1::Pair& pair : setting.pairs()) {
    PrintRow("pair", fmt::format("{}: {}", fmt::join(pair.groups(), " and "),
                                 files::Lower(v1::Pair::Response_Name(pair.response()))));
  }
}

}  // namespace

void AddInfoSubcommand(Subcommands& all) {
  Subcommand& info = all.emplace_back(
      Subcommand{"info", "Sessions", "Show a session's clock, score, members, parameters and colliders",
                 R"(Examples:
  carom info demo
  carom info demo --json | jq '.sensors[].entered')"});
  auto& request = info.MakeState<v1::GetSessionRequest>();
  bool& json = info.MakeState<bool>();
  AddSessionName(info, request);
  info.Flag("--json", json, "Print {info, setting, motions, sensors, standing, metadata, members}");
  info.run = [&](const client::Endpoint& server) {
    const v1::GetSessionResponse session = client::Connection(server).GetSession(request.session());
    if (json) return PrintLine(ToJson(session));
    PrintSession(session);
  };
}

}  // namespace carom::cli
