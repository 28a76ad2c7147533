#include "clients/cli/terminal/describe.h"

#include <fmt/format.h>

#include <map>
#include <string_view>

#include "clients/cli/terminal/json.h"

#include "clients/cpp/replica/presence.h"

namespace carom::cli {

std::string DescribeVector(const google::protobuf::RepeatedField<double>& vector) {
  if (vector.empty()) return "[0, 0, 0]";
  std::string text;
  // Adding zero turns -0 into 0.
  for (const double number : vector) text += fmt::format("{}{:g}", text.empty() ? "[" : ", ", number + 0.0);
  return text + "]";
}

std::string DescribeClock(const v1::SessionInfo& info) {
  if (info.stalled()) return "stalled";
  if (!info.stop_reason().empty()) return "stopped";
  if (info.paused()) return "paused";
  if (info.waiting()) return "waiting for players";
  std::string clock = "running";
  if (info.time_scale() != 1) clock += fmt::format(" at {:g}x", info.time_scale());
  if (info.overloaded()) clock += fmt::format(", slowed to {:.1f} ticks/s", info.measured_tick_rate());
  return info.round_over() ? clock + ", round over" : clock;
}

std::string DescribeStorage(const v1::SessionInfo& info) {
  if (info.ephemeral()) return "ephemeral";
  const std::string storage = info.stalled() ? "cannot be written" : "stored";
  return info.has_diverged_at() ? fmt::format("{}, diverged at tick {}", storage, info.diverged_at())
                                : storage;
}

std::string DescribeLobby(const v1::SessionInfo& info) {
  std::string text;
  const auto add = [&](bool holds, std::string_view words) {
    if (holds) text.append(text.empty() ? "" : ", ").append(words);
  };
  add(info.is_game(), "game");
  add(info.unlisted(), "private");
  add(info.locked(), "locked");
  return text;
}

std::vector<std::string> Assignments(const google::protobuf::Map<std::string, std::string>& map) {
  std::vector<std::string> assignments;
  for (const auto& [key, value] : std::map<std::string, std::string>(map.begin(), map.end()))
    assignments.push_back(value.empty() ? key : fmt::format("{}={}", key, value));
  return assignments;
}

std::string DescribeStanding(const v1::Standing& standing) {
  std::string text;
  for (const v1::Counter& counter : standing.counters())
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", counter.name(), counter.value());
  if (!standing.over()) return text;
  return fmt::format("{}{}{} wins", text, text.empty() ? "" : "; ",
                     standing.winner().empty() ? "nobody" : standing.winner());
}

std::string DescribeMember(const v1::Member& member) {
  if (member.name().empty()) return fmt::format("member {}", member.id());
  return fmt::format("{} (member {})", ToJson(member.name()), member.id());
}

std::string DescribePresence(const v1::Event& event) {
  return client::DescribePresence(event, DescribeMember(event.member()));
}

}  // namespace carom::cli
