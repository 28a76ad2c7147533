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

}  // namespace carom
