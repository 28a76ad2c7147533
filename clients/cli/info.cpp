// info: all of a session but its particles, as labelled rows.
#include <fmt/format.h>

#include <algorithm>

#include "clients/cli/json.h"
#include "clients/cli/output.h"
#include "clients/cli/subcommands.h"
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

void PrintCollider(const v1::PlacedCollider& placed, const v1::GetSessionResponse& session) {
  const v1::Collider& collider = placed.collider();
  const auto* shape = v1::Collider::descriptor()->FindFieldByNumber(collider.shape_case());
  const v1::ColliderMotion* motion = FindById(session.motions(), placed.id());
  std::string text = fmt::format(
      "{} {}{} at {}, group {}", IdAndName(placed.id(), collider.name()), collider.hollow() ? "hollow " : "",
      shape == nullptr ? "unknown shape" : shape->name(),
      DescribeVector(motion == nullptr ? collider.position() : motion->position()), collider.group());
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
  PrintRow("tick", fmt::format("{} ({:g} s at {:g} ticks/s, {:.3f} ms to compute each)", info.tick(),
                               static_cast<double>(info.tick()) / info.tick_rate(), info.tick_rate(),
                               1000 * info.tick_seconds()));
  PrintRow("particles",
           fmt::format("{} ({} lost beyond the world's extent)", info.particle_count(), info.lost()));
  PrintRow("impacts", fmt::format("{} ({} cut short)", info.impacts(), Count(info.cut_short(), "flight")));
  PrintRow("viewers", fmt::format("{} (precision {:g} m)", info.viewer_count(), setting.precision()));
}

void PrintParameters(const v1::Setting& setting) {
  PrintRow("gravity", DescribeVector(setting.gravity()));
  PrintRow("wind", DescribeVector(setting.wind()));
  PrintRow("drag", fmt::format("{:g}", setting.drag()));
  if (setting.air().density() > 0) PrintRow("air", fmt::format("{:g} kg/m^3", setting.air().density()));
  if (setting.max_speed() > 0) PrintRow("max speed", fmt::format("{:g} m/s", setting.max_speed()));
  if (!IsZero(setting.plane_lock())) PrintRow("plane lock", DescribeVector(setting.plane_lock()));
  for (const v1::Attractor& attractor : setting.attractors()) {
    PrintRow("attractor",
             fmt::format("strength {:g} at {}", attractor.strength(), DescribeVector(attractor.position())));
  }
  for (const v1::WindRegion& region : setting.wind_regions()) {
    PrintRow("region", fmt::format("wind {} around {}", DescribeVector(region.wind()),
                                   DescribeVector(region.position())));
  }
}

void PrintSession(const v1::GetSessionResponse& session) {
  const v1::Setting& setting = session.setting();
  PrintFigures(session.info(), setting);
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
  Subcommand& info = all.emplace_back(Subcommand{"info", "Sessions",
                                                 "Show a session's clock, parameters, colliders and sensors",
                                                 R"(Examples:
  carom info demo
  carom info demo --json | jq '.sensors[].entered')"});
  auto& request = info.Keep<v1::GetSessionRequest>();
  bool& json = info.Keep<bool>();
  AddSessionName(info, request);
  info.Flag("--json", json, "Print {info, setting, motions, sensors}");
  info.run = [&](const client::Endpoint& server) {
    const v1::GetSessionResponse session = client::Connection(server).GetSession(request.session());
    if (json) return PrintLine(ToJson(session));
    PrintSession(session);
  };
}

}  // namespace carom::cli
