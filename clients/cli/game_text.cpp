#include "clients/cli/game_text.h"

#include <fmt/core.h>

#include <map>

#include "clients/cli/json.h"

namespace carom::cli {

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
  const std::string who = DescribeMember(event.member());
  const std::string& seat = event.member().seat();
  switch (event.type()) {
    case v1::Event::JOINED:
      return seat.empty() ? who + " is watching" : fmt::format("{} took the seat {}", who, seat);
    case v1::Event::DROPPED:
      return who + " is away";
    case v1::Event::RETURNED:
      return who + " is back";
    default:
      return who + " left";
  }
}

}  // namespace carom::cli
