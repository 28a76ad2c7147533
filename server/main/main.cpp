// caromd: serves sessions until SIGTERM or SIGINT.
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <optional>

#include "server/http/server.h"
#include "server/main/options.h"
#include "server/rpc/server.h"
#include "server/session/host.h"
#include "server/session/log.h"

namespace carom {
namespace {

using session::Level;
using session::Log;

constexpr std::size_t kWorkersPerNetworkThread = 4;

// Call it before any thread starts, so that all inherit the mask and only sigwait takes these.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// The usual soft limit of 1,024 descriptors would be the limit on clients.
void AllowManyConnections() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// Mesh builds cannot be interrupted and nothing in memory needs saving, so this runs no destructors.
[[noreturn]] void Exit(int code) {
  session::FlushLog();
  std::quick_exit(code);
}

[[noreturn]] void Serve(const Options& options, const sigset_t& stop_signals) {
  session::Host host({options.threads, options.memory_mebibytes << 20});
  {
    Address listen = ResolveFreeAddress(options.listen, "--listen");
    const rpc::Server grpc_server(host, listen.ToString(),
                                  1 + (options.threads - 1) / kWorkersPerNetworkThread);
    listen.port = grpc_server.port();
    Address http = ResolveFreeAddress(options.http, "--http");
    const http::Server http_server(host, http.host, http.port);
    http.port = http_server.port();

    if (!IsLoopback(listen)) Log(Level::kWarning, "anyone who can reach the gRPC port has full control");
    Log(Level::kInfo, "listening",
        {{"grpc", listen.ToString()},
         {"http", http.ToString()},
         {"threads", options.threads},
         {"memory_mib", options.memory_mebibytes},
         {"version", CAROM_VERSION}});

    int signal = 0;
    sigwait(&stop_signals, &signal);
    Log(Level::kInfo, "stopping", {{"signal", signal == SIGTERM ? "SIGTERM" : "SIGINT"}});
    host.Stop();
  }
  Log(Level::kInfo, "stopped");
  Exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace carom

int main(int argc, char** argv) try {
  const std::variant<carom::Options, int> read = carom::ReadOptions(argc, argv);
  if (const int* exit_code = std::get_if<int>(&read)) return *exit_code;
  const auto& options = std::get<carom::Options>(read);

  const sigset_t stop_signals = carom::BlockStopSignals();
  std::signal(SIGPIPE, SIG_IGN);
  carom::AllowManyConnections();
  carom::session::StartLog(options.log_level);
  carom::Serve(options, stop_signals);
} catch (const std::exception& error) {
  carom::Log(carom::Level::kError, "cannot start", {{"error", error.what()}});
  carom::Exit(EXIT_FAILURE);
}
