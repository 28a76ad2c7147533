#include "clients/viewer/model/status_message.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace carom::viewer {
namespace {

using Severity = StatusMessage::Severity;

StatusMessage DescribeClock(const v1::SessionInfo& info) {
  if (info.is_game()) return {"Game", Severity::kQuiet};
  if (info.paused()) return {"Paused", Severity::kQuiet};
  if (info.waiting()) return {"Waiting", Severity::kQuiet};
  if (!info.overloaded()) return {"Live", Severity::kGood};
  return {"Overloaded", Severity::kWarning,
          fmt::format("The server manages {:.0f} of {:.0f} ticks a second, so time runs slow.",
                      info.measured_tick_rate(), info.tick_rate() * info.time_scale())};
}

// Adds the session's shortfalls to the message about its clock, whose title stays unless it is "Live".
StatusMessage WithShortfalls(const StatusMessage& clock, const v1::SessionInfo& info) {
  if (info.shortfalls().empty()) return clock;
  std::string kinds;
  for (const v1::Shortfall& shortfall : info.shortfalls())
    kinds += (kinds.empty() ? "" : "; ") + shortfall.what();
  return {clock.severity == Severity::kGood ? "Work cut short" : clock.title + ", cut short",
          Severity::kWarning,
          fmt::format("In the last second, {}.{}{}", kinds, clock.detail.empty() ? "" : "\n", clock.detail)};
}

}  // namespace

StatusMessage Describe(const client::FollowStatus& status, const std::string& session) {
  using client::FollowState;
  const v1::SessionInfo& info = status.info;
  if (status.state == FollowState::kLive) {
    if (info.stalled()) {
      return {"Stalled", Severity::kBad,
              "The server cannot write to its store, so the session stands still and takes no changes. "
              "It goes on by itself once the store works."};
    }
    if (!info.stop_reason().empty())
      return {"Stopped", Severity::kBad, "The server has stopped this session: " + info.stop_reason()};
    return WithShortfalls(DescribeClock(info), info);
  }
  if (status.code == client::StatusCode::kNotFound) {
    if (session.find('~') != std::string::npos)
      return {"No such match", Severity::kBad, "This match has ended, and is gone."};
    return {"No such session", Severity::kBad, "It opens as soon as it is created. Or pick another."};
  }
  if (status.state == FollowState::kRefused) return DescribeRefusal(status.code, status.message);
  // What follows these words is gRPC's, and means nothing to a player.
  const bool is_lost = status.message.starts_with("lost the server");
  return {status.state == FollowState::kConnecting ? "Connecting" : "Reconnecting", Severity::kWarning,
          is_lost ? "The server is out of reach." : InPlainWords(status.message)};
}

StatusMessage DescribeRefusal(client::StatusCode code, const std::string& message) {
  switch (code) {
    case client::StatusCode::kResourceExhausted:
      return {"Full", StatusMessage::Severity::kWarning, InPlainWords(message)};
    case client::StatusCode::kUnauthenticated:
    case client::StatusCode::kPermissionDenied:
      return {"Token refused", StatusMessage::Severity::kBad,
              InPlainWords(message) + "\nStart the viewer again with another token."};
    default:
      return {"Refused", StatusMessage::Severity::kBad, InPlainWords(message)};
  }
}

std::string InPlainWords(std::string message) {
  const std::size_t colon = message.find(": ");
  if (colon != std::string::npos &&
      colon == message.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.[]")) {
    std::string field = message.substr(0, colon);
    field.erase(0, field.rfind('.') + 1);
    field = field.substr(0, field.find('['));
    std::ranges::replace(field, '_', ' ');
    message.erase(0, colon + 2);
    // These go on from the field's name.
    if (message.starts_with("must ") || message.starts_with("is ") || message.starts_with("has "))
      message.insert(0, "the " + field + " ");
  }
  return AsSentence(message);
}

std::string AsSentence(std::string text) {
  if (text.empty()) return text;
  text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text.find_last_of(".!?") == text.size() - 1 ? text : text + '.';
}

StatusMessage DescribeExpiry(double seconds_left, const std::string& token_file, double seat_held_for) {
  const bool expired = seconds_left <= 0;
  std::string detail = "Start the viewer again with a new token.";
  if (!token_file.empty()) {
    detail = "Put a new token in " + token_file + ", and the viewer goes on by itself.";
  } else if (!expired) {
    detail = "Get a new token now. When this one has expired, start the viewer again with it.";
  }
  if (seat_held_for > 0)
    detail += fmt::format("\nYour seat is held for {:.0f} s {}.", std::ceil(seat_held_for),
                          expired ? "more" : "after it expires");
  if (expired) return {"Token expired", Severity::kBad, detail};
  return {fmt::format("Token expires in {:.0f} s", std::ceil(seconds_left)), Severity::kWarning, detail};
}

}  // namespace carom::viewer
