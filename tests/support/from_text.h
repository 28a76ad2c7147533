// Messages in protobuf's text format.
#pragma once

#include <google/protobuf/text_format.h>

#include <stdexcept>
#include <string>

namespace carom {

template <typename Proto>
Proto FromText(const std::string& text) {
  Proto message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) throw std::invalid_argument(text);
  return message;
}

// DebugString will not do: current releases mark its text so that it cannot be parsed.
inline std::string ToText(const google::protobuf::Message& message) {
  std::string text;
  google::protobuf::TextFormat::PrintToString(message, &text);
  return text;
}

}  // namespace carom
