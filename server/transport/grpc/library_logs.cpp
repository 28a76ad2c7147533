#include "server/transport/grpc/library_logs.h"

#include <google/protobuf/stubs/common.h>

// Current releases of both libraries log through Abseil. Debian's have a hook each.
#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink.h>
#include <absl/log/log_sink_registry.h>
#else
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#endif

#include <algorithm>
#include <array>
#include <mutex>
#include <string>
#include <string_view>

#include "server/runtime/log.h"

namespace carom::transport {
namespace {

void Report(std::string_view file, bool is_error, std::string_view text) {
  // These parts report what a client did wrong, so anyone could fill the log through them.
  const bool about_client = std::ranges::any_of(
      std::array{"/tsi/", "/security/", "/handshaker/", "/chttp2/transport/", "/tcp_server", "protobuf/"},
      [&](const char* part) { return file.find(part) != file.npos; });
  server::Log(is_error && !about_client ? server::Level::kWarning : server::Level::kDebug, "gRPC reports",
              {{"text", std::string(text)}});
}

}  // namespace

#if GOOGLE_PROTOBUF_VERSION >= 4022000
void RouteLibraryLogs() {
  struct Sink : absl::LogSink {
    void Send(const absl::LogEntry& entry) override {
      Report(entry.source_filename(), entry.log_severity() >= absl::LogSeverity::kError,
             entry.text_message());
    }
  };
  static std::once_flag once;
  std::call_once(once, [] {
    absl::InitializeLog();
    absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
    absl::AddLogSink(new Sink);  // Never deleted, since gRPC's threads may log while the program ends.
  });
}
#else
void RouteLibraryLogs() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    Report(entry->file, entry->severity == GPR_LOG_SEVERITY_ERROR, entry->message);
  });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel, const char*, int, const std::string& text) {
    server::Log(server::Level::kDebug, "protobuf reports", {{"text", text}});
  });
}
#endif

}  // namespace carom::transport
