// caromd's flags, and the variables that stand in for them.
#pragma once

#include <cstddef>
#include <variant>

#include "server/main/address.h"
#include "server/session/log.h"

namespace carom {

struct Options {
  Address listen;
  Address http;
  std::size_t threads = 1;
  std::size_t memory_mebibytes = 0;
  session::Level log_level = session::Level::kInfo;
};

// Returns an exit code instead if it has printed the help, the version or a complaint.
[[nodiscard]] std::variant<Options, int> ReadOptions(int argc, const char* const* argv);

}  // namespace carom
