// The state of a session or a connection, in words for the user.
#pragma once

#include <string>

#include "clients/cpp/follower.h"

namespace carom::viewer {

struct StatusMessage {
  enum class Severity : std::uint8_t { kGood, kQuiet, kWarning, kBad };

  std::string title;
  Severity severity = Severity::kQuiet;
  // Empty unless something is amiss. It may hold a server's or a user's words, so show it only as text.
  std::string detail;
};

[[nodiscard]] StatusMessage Describe(const client::FollowStatus& status, const std::string& session = "");
[[nodiscard]] StatusMessage DescribeRefusal(client::StatusCode code, const std::string& message);

// A server's error as a sentence, without the path of the field that it names.
[[nodiscard]] std::string InPlainWords(std::string message);
// With a capital and a full stop.
[[nodiscard]] std::string AsSentence(std::string text);

// A token is warned of when it has this many seconds left.
inline constexpr double kTokenWarningSeconds = 120;
// What to do about a token that expires in `seconds_left`, or has expired if that is not above zero.
// `token_file` is empty if there is none. `seat_held_for` is in seconds from the expiry or from now,
// whichever is later, and zero without a seat.
[[nodiscard]] StatusMessage DescribeExpiry(double seconds_left, const std::string& token_file,
                                           double seat_held_for);

}  // namespace carom::viewer
