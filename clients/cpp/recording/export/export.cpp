#include "clients/cpp/recording/export/export.h"

#include <algorithm>
#include <cmath>

#include "clients/cpp/files/text.h"
#include "clients/cpp/recording/playback.h"

namespace carom::recording {
namespace {

constexpr std::string_view kParticleColumns =
    "time,part,tick,id,group,x,y,z,vx,vy,vz,spin_x,spin_y,spin_z,radius";
constexpr std::string_view kEventColumns =
    "time,part,tick,type,particle,other,collider,collider_name,triangle,x,y,z,normal_x,normal_y,normal_z,"
    "impulse,member,member_name,seat,winner,text";

constexpr int kTimeDecimals = 6;
constexpr int kTickDecimals = 3;
constexpr int kMostDecimals = 12;
// For what the stream does not round: radii, normals and impulses.
constexpr int kOtherDigits = 6;

// Numbers the stretches between cuts, from 1. An epoch would do, but has more digits than a spreadsheet
// keeps.
class PartIndex {
 public:
  explicit PartIndex(const Recording& recording) {
    for (const Chapter& chapter : recording.chapters()) {
      if (chapter.cut) cuts_.push_back(static_cast<double>(chapter.position));
    }
  }

  [[nodiscard]] std::size_t At(double position) const {
    return 1 + (std::ranges::upper_bound(cuts_, position) - cuts_.begin());
  }

 private:
  std::vector<double> cuts_;
};

// The fewest decimals at which the last digit is no coarser than the error.
int DecimalsFor(double error) {
  int decimals = 0;
  // A little over 1, so that an error of 0.001 takes three however its products round.
  double scaled = error * 1.000001;
  for (; scaled < 1 && decimals < kMostDecimals; ++decimals) scaled *= 10;
  return decimals;
}

void AddVector(const client::Vec3& vector, int decimals, CsvWriter& table) {
  for (const double number : {vector.x, vector.y, vector.z}) table.Fixed(number, decimals);
}

void AddUnlessZero(std::uint64_t id, CsvWriter& table) { id == 0 ? table.Blank() : table.Integer(id); }

// Returns how many rows it added.
std::size_t AddParticles(double time, std::size_t part, client::Snapshot& snapshot,
                         const client::FollowStatus& status, const std::set<std::string>& groups,
                         CsvWriter& table) {
  const auto group_of = [&](const client::Particle& particle) -> const std::string& {
    static const std::string kNone;
    return particle.group < status.groups->size() ? (*status.groups)[particle.group] : kNone;
  };
  if (!groups.empty()) {
    std::erase_if(snapshot.particles,
                  [&](const client::Particle& particle) { return !groups.contains(group_of(particle)); });
  }
  std::ranges::sort(snapshot.particles, {}, &client::Particle::id);
  const double precision = status.setting->precision();
  const int decimals = DecimalsFor(precision);
  for (const client::Particle& particle : snapshot.particles) {
    table.Fixed(time, kTimeDecimals);
    table.Integer(part);
    table.Fixed(snapshot.tick, kTickDecimals);
    table.Integer(particle.id);
    table.Name(group_of(particle));
    AddVector(particle.position, decimals, table);
    AddVector(particle.velocity, decimals, table);
    // Spin times the radius is good to ten times the precision.
    AddVector(particle.spin, DecimalsFor(10 * precision / particle.radius), table);
    table.Significant(particle.radius, kOtherDigits);
    table.EndRow();
  }
  return snapshot.particles.size();
}

// Null if the setting has no collider of that id.
const std::string* ColliderName(const v1::Setting& setting, std::uint32_t id) {
  const auto found = std::partition_point(setting.colliders().begin(), setting.colliders().end(),
                                          [&](const v1::PlacedCollider& placed) { return placed.id() < id; });
  return found != setting.colliders().end() && found->id() == id ? &found->collider().name() : nullptr;
}

void AddEvent(const v1::Event& event, std::string_view collider_name, int decimals, CsvWriter& table) {
  table.Integer(event.tick());
  table.Word(files::Lower(v1::Event::Type_Name(event.type())));
  AddUnlessZero(event.particle(), table);
  AddUnlessZero(event.other(), table);
  AddUnlessZero(event.collider(), table);
  table.Name(collider_name);
  event.has_triangle() ? table.Integer(event.triangle()) : table.Blank();
  const auto add_vector = [&](const auto& numbers, int places) {
    numbers.size() == 3 ? AddVector(client::VectorOr(numbers), places, table) : table.Blank(3);
  };
  add_vector(event.position(), decimals);
  add_vector(event.normal(), kOtherDigits);
  const bool has_impulse = event.type() == v1::Event::IMPACT || event.type() == v1::Event::STRIKE;
  has_impulse ? table.Significant(event.impulse(), kOtherDigits) : table.Blank();
  AddUnlessZero(event.member().id(), table);
  table.Name(event.member().name());
  table.Name(event.has_member() ? event.member().seat() : event.seat());
  table.Name(event.standing().winner());
  table.Name(event.text());
  table.EndRow();
}

}  // namespace

ExportReport ExportParticles(const Recording& recording, const ExportOptions& options,
                             const std::function<void(std::string_view)>& write) {
  const double first = recording.PositionAt(options.from);
  const double last = std::min(recording.PositionAt(options.to), static_cast<double>(recording.length()));
  Playback playback(recording);
  // From just before, the next frame is the first in the range.
  playback.Seek(options.rate > 0 ? first : std::ceil(first) - 1);
  const auto instant = [&](std::uint64_t index) -> std::optional<double> {
    if (options.rate > 0)
      return recording.PositionAt(options.from + static_cast<double>(index) / options.rate);
    if (index == 0 && first <= 0) return 0;
    return playback.next_frame();
  };

  const PartIndex parts(recording);
  CsvWriter table(options.style, kParticleColumns, write);
  ExportReport report{.unknown_groups = options.groups};
  client::Snapshot snapshot;
  for (std::uint64_t index = 0; !options.stop.stop_requested(); ++index) {
    const std::optional<double> position = instant(index);
    if (!position || *position > last) break;
    playback.Seek(*position);
    playback.Sample(snapshot);
    for (const std::string& group : *playback.status().groups) report.unknown_groups.erase(group);
    report.rows += AddParticles(*position / recording.tick_rate(), parts.At(*position), snapshot,
                                playback.status(), options.groups, table);
  }
  table.Flush();
  return report;
}

ExportReport ExportEvents(const Recording& recording, const ExportOptions& options,
                          const std::function<void(std::string_view)>& write) {
  const double first = recording.PositionAt(options.from);
  const double last = recording.PositionAt(options.to);
  const double tick_rate = recording.tick_rate();
  FrameReader reader(recording, recording.ChapterAt(first - 1));
  const PartIndex parts(recording);
  CsvWriter table(options.style, kEventColumns, write);
  ExportReport report;
  auto setting = std::make_shared<const v1::Setting>();
  for (double before = 0; !reader.at_end() && before <= last && !options.stop.stop_requested();
       reader.Advance()) {
    const client::AssembledFrame& frame = reader.frame();
    const auto position = static_cast<double>(reader.position());
    const auto old_setting = frame.setting ? std::exchange(setting, frame.setting) : setting;
    for (const v1::Event& event : frame.events) {
      // Events that come with a keyframe are from a stretch that was not recorded.
      const double ago =
          frame.header->keyframe ? 0 : static_cast<double>(frame.header->tick) - event.time() * tick_rate;
      const double time = std::clamp(position - ago, before, position) / tick_rate;
      if (const double at = recording.PositionAt(time); at < first || at > last) continue;
      const std::string* name = ColliderName(*setting, event.collider());
      if (name == nullptr) name = ColliderName(*old_setting, event.collider());
      table.Fixed(time, kTimeDecimals);
      table.Integer(parts.At(position));
      AddEvent(event, name == nullptr ? std::string_view() : *name, DecimalsFor(setting->precision()), table);
      ++report.rows;
    }
    if (position >= first) {
      report.events_dropped += frame.events_dropped;
      report.event_gaps += frame.events_gap ? 1 : 0;
    }
    before = position;
  }
  table.Flush();
  return report;
}

}  // namespace carom::recording
