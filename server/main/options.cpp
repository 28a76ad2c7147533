#include "server/main/options.h"

#include <oneapi/tbb/info.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

namespace carom {
namespace {

constexpr int kBadUsage = 2;
constexpr int kMaxThreads = 256;
constexpr int kLeastMebibytes = 16;
constexpr int kMostMebibytes = 1 << 24;

int HalfOfMemory() { return static_cast<int>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2 >> 20); }

std::string CheckAddress(const std::string& text) {
  return ParseAddress(text) ? "" : "\"" + text + "\" is not HOST:PORT with a port from 0 to 65535";
}

// The value is not repeated, since a database URL may hold a password.
std::string CheckStore(const std::string& store) {
  return store == "memory" ? "" : "the only store is \"memory\": sessions end with the server";
}

}  // namespace

std::variant<Options, int> ReadOptions(int argc, const char* const* argv) {
  const std::map<std::string, session::Level> levels{{"debug", session::Level::kDebug},
                                                     {"info", session::Level::kInfo},
                                                     {"warning", session::Level::kWarning},
                                                     {"error", session::Level::kError}};
  std::string listen = "127.0.0.1:7450";
  std::string http = "127.0.0.1:7451";
  int threads = std::min(tbb::info::default_concurrency(), kMaxThreads);
  int memory = HalfOfMemory();
  std::string store = "memory";
  std::string log_level = "info";

  CLI::App app("The Carom physics server. Each flag can also be set by the variable named beside it.",
               "caromd");
  const auto add = [&](const char* flag, const char* variable, const char* type, auto& value,
                       const char* help) {
    return app.add_option(flag, value, help)->envname(variable)->type_name(type)->capture_default_str();
  };
  app.set_version_flag("--version", "caromd " CAROM_VERSION);
  add("--listen", "CAROM_LISTEN", "HOST:PORT", listen, "Where to serve gRPC; port 0 takes any free one")
      ->check(CheckAddress);
  add("--http", "CAROM_HTTP", "HOST:PORT", http, "Where to serve /healthz and /metrics")->check(CheckAddress);
  add("--threads", "CAROM_THREADS", "N", threads, "Threads that compute ticks")
      ->check(CLI::Range(1, kMaxThreads));
  add("--memory", "CAROM_MEMORY", "MIB", memory, "Mebibytes that clients may make the server use")
      ->check(CLI::Range(kLeastMebibytes, kMostMebibytes));
  add("--store", "CAROM_STORE", "STORE", store, "Where sessions are kept")->check(CheckStore);
  add("--log-level", "CAROM_LOG_LEVEL", "LEVEL", log_level, "The least severe lines to log")
      ->transform(CLI::IsMember(levels, CLI::ignore_case));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  return Options{*ParseAddress(listen), *ParseAddress(http), static_cast<std::size_t>(threads),
                 static_cast<std::size_t>(memory), levels.at(log_level)};
}

}  // namespace carom
