// The command line's JSON. It differs from protobuf's own: keys keep their underscores, 64-bit integers are
// numbers, enums are in lower case and zeros are written out. A map is an object, in the order of its keys.
#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

namespace carom::cli {

// Appends one object, with no line break. Each double reads back to the same bits. An optional field that
// is not set is left out, and so are the id of what an event or a hit did not meet, the fields of other kinds
// of event, a region's corner that sets no bound, and what only periodic space has.
void AppendJson(const google::protobuf::Message& message, std::string& out);

[[nodiscard]] std::string ToJson(const google::protobuf::Message& message);

// One object a line.
template <typename Messages>
[[nodiscard]] std::string ToJsonLines(const Messages& messages) {
  std::string lines;
  for (const auto& message : messages) {
    AppendJson(message, lines);
    lines += '\n';
  }
  return lines;
}

[[nodiscard]] std::string ToJson(std::string_view text);

}  // namespace carom::cli
