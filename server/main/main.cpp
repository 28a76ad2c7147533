// caromd: serves sessions until SIGTERM or SIGINT, and reloads its certificate and secret on SIGHUP.
#include <fmt/format.h>
#include <jemalloc/jemalloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <boost/asio/ip/host_name.hpp>
#include <boost/system/system_error.hpp>
#include <csignal>
#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <thread>

#include "server/access/authorizer.h"
#include "server/cluster/cluster.h"
#include "server/core/base/assert.h"
#include "server/main/options.h"
#include "server/main/reloader.h"
#include "server/runtime/log.h"
#include "server/service/host.h"
#include "server/service/methods.h"
#include "server/store/directory.h"
#include "server/store/postgres/postgres_store.h"
#include "server/store/sqlite/sqlite_store.h"
#include "server/transport/grpc/grpc_server.h"
#include "server/transport/web/web_server.h"

// Sessions move from thread to thread. Unless a thread of the allocator's own soon returns what they have
// freed, each idle thread keeps a session's worth beyond --memory.
const char* malloc_conf = "background_thread:true,dirty_decay_ms:100,muzzy_decay_ms:0";

namespace carom {
namespace {

using server::Level;
using server::Log;

constexpr std::size_t kWorkersPerNetworkThread = 4;
constexpr std::chrono::seconds kLongestStop{28};
constexpr timespec kCertificatePollInterval{.tv_sec = 2};

// Call it before any thread starts, so that all inherit the mask and only sigwait takes these.
sigset_t Block(std::initializer_list<int> numbers) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : numbers) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

struct Signals {
  sigset_t stop = Block({SIGTERM, SIGINT});
  sigset_t reload = Block({SIGHUP});
};

// On a thread of its own until the process exits, since a file system that hangs must not hold up a stop.
void KeepReloading(Reloader& reloader, const sigset_t& signals) {
  std::thread([&reloader, signals] {
    for (;;)
      sigtimedwait(&signals, nullptr, &kCertificatePollInterval) > 0 ? reloader.ReloadAll() : reloader.Poll();
  }).detach();
}

// The tests set this variable, so that they check the very program that is shipped.
void EnableAssertionsIfAsked() {
  const char* value = std::getenv("CAROM_ASSERTIONS");
  assertions_enabled = value != nullptr && std::string_view(value) == "1";
}

// The usual soft limit of 1,024 descriptors would be the limit on clients.
void AllowManyConnections() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// Mesh builds cannot be interrupted and the store is safe at any moment, so this runs no destructors.
[[noreturn]] void Exit(int code) {
  server::FlushLog();
  std::quick_exit(code);
}

// A disk or a database may hang for ever.
void ExitAfter(std::chrono::seconds time) {
  std::thread([time] {
    std::this_thread::sleep_for(time);
    Log(Level::kWarning, "store not brought up to date");
    Exit(EXIT_FAILURE);
  }).detach();
}

// Throws if other machines could reach the address without the protection that they need.
void CheckExposure(const Address& address, std::string_view flag, const Options& options, bool has_secret) {
  const bool has_tls = !options.tls_cert.empty() || options.tls_proxy;
  // A proxy brings callers from other machines to a loopback address too.
  const bool is_local = IsLoopback(address) && !options.tls_proxy;
  if (has_secret ? is_local || has_tls : is_local && !options.insecure) return;
  if (options.insecure) {
    return Log(
        Level::kWarning,
        has_secret ? "tokens cross the network in clear" : "anyone who can reach the port has full control",
        {{"address", address.ToString()}});
  }
  throw std::runtime_error(fmt::format(
      "{} {} is open to other machines{}, so it needs {}{}{}; or give --insecure to do without", flag,
      address.ToString(), options.tls_proxy ? " through --tls-proxy" : "",
      has_secret ? "" : "a secret (--secret-file or CAROM_SECRET)", has_secret || has_tls ? "" : " and ",
      has_tls ? "" : "TLS (--tls-cert and --tls-key, or --tls-proxy if TLS ends at a proxy)"));
}

// Fills in the port that the server has taken.
template <typename Server, typename... Arguments>
std::unique_ptr<Server> Listen(Address& address, std::string_view flag, Arguments&&... arguments) try {
  auto server = std::make_unique<Server>(address.host, address.port, std::forward<Arguments>(arguments)...);
  address.port = server->port();
  return server;
} catch (const boost::system::system_error& error) {
  FailToListen(address, flag, error.code().message());
}

std::unique_ptr<store::Store> OpenStore(const Options& options) {
  if (!options.database_url.empty()) return store::OpenPostgres(options.database_url);
  try {
    return options.store ? store::OpenSqlite(*options.store) : nullptr;
  } catch (const store::Failure& failure) {
    throw std::runtime_error(fmt::format("{}; --store takes another file, or \"memory\"", failure.what()));
  }
}

std::string DescribeStore(const Options& options) {
  if (!options.database_url.empty()) return store::DescribePostgres(options.database_url);
  return options.store ? options.store->string() : "memory";
}

// Where the cluster's other servers reach a port that listens on `peer`.
Address Advertised(const Options& options, const Address& peer, store::Directory& directory) {
  if (options.advertise)
    return {options.advertise->host, options.advertise->port == 0 ? peer.port : options.advertise->port};
  return {IsWildcard(peer) ? directory.LocalAddress() : peer.host, peer.port};
}

transport::web::Content WebContent(const Options& options, bool has_secret, const std::string& frame_key) {
  namespace fs = std::filesystem;
  const fs::path beside = fs::canonical("/proc/self/exe").parent_path().parent_path() / "share/carom/web";
  const fs::path root = options.web_root.empty() ? beside : options.web_root;
  transport::web::Content content{
      fs::exists(root) ? transport::web::ReadFiles(root) : transport::web::Files(), options.origin_policy,
      frame_key};
  if (const auto own_name = transport::web::NormalHost(options.http.ToString()))
    content.origin_policy.hosts.insert(*own_name);
  // A browser then checks the name against the certificate, and no page has a token that it was not given.
  content.origin_policy.any_host = has_secret && (!options.tls_cert.empty() || options.tls_proxy);
  return content;
}

access::Users AdmittedUsers(const Options& options) {
  access::Users users{options.allowed_users, options.insecure};
  users.ids.insert({0, geteuid()});
  return users;
}

access::CertificateSource SourceOf(access::Certificate certificate) {
  return std::make_shared<access::Reloadable<access::Certificate>>(std::move(certificate));
}

[[noreturn]] void Serve(const Options& options, const Signals& signals) {
  access::Authorizer authorizer(FindSecret(options.secret_file), options.limits, AdmittedUsers(options));
  const access::CertificateSource certificate =
      options.tls_cert.empty() ? nullptr
                               : SourceOf(access::LoadCertificate(options.tls_cert, options.tls_key));
  Address listen = Resolve(options.listen, "--listen");
  Address http = Resolve(options.http, "--http");
  CheckExposure(listen, "--listen", options, authorizer.has_secret());
  CheckExposure(http, "--http", options, authorizer.has_secret());

  std::unique_ptr<store::Store> opened = OpenStore(options);
  store::Store* shared_store = opened && opened->directory() != nullptr ? opened.get() : nullptr;
  server::Host host({options.threads, options.memory, options.quotas}, std::move(opened));
  server::Clock& clock = *host.executors.clock;
  Reloader reloader(options, authorizer, certificate, host.metrics);
  const std::vector<server::Method> own_methods = server::MakeMethods(host);
  std::optional<cluster::Cluster> cluster;
  access::Authorizer peer_authorizer(
      access::Authorizer::ForPeers{[&] { return cluster->membership().id(); }});
  if (shared_store != nullptr) cluster.emplace(host, *shared_store, own_methods);
  {
    const std::size_t network_threads = 1 + (options.threads - 1) / kWorkersPerNetworkThread;
    const std::vector<server::Method>& methods = cluster ? cluster->client_methods() : own_methods;
    const transport::CallContext calls{authorizer, host.memory.transit, host.executors.loaders, host.metrics};
    std::unique_ptr<transport::GrpcServer> peer_server;
    const auto grpc_server = Listen<transport::GrpcServer>(listen, "--listen", certificate, methods, calls,
                                                           host.monitor, clock, network_threads);
    const auto web_server = Listen<transport::web::WebServer>(
        http, "--http", certificate, methods, calls, host.monitor,
        WebContent(options, authorizer.has_secret(), host.viewer_page.frame_key()));
    host.viewer_page.SetPort(http.port, certificate || options.tls_proxy);
    if (cluster) {
      Address peer = Resolve(options.peer.value_or(Address{listen.host}), "--peer");
      const transport::CallContext peer_calls{peer_authorizer, calls.transit, calls.loaders, calls.metrics};
      peer_server = Listen<transport::GrpcServer>(peer, "--peer", SourceOf(cluster->certificate()),
                                                  cluster->peer_methods(), peer_calls, host.monitor, clock,
                                                  network_threads);
      cluster->membership().Join(
          options.name.empty() ? Address{boost::asio::ip::host_name(), listen.port}.ToString() : options.name,
          Advertised(options, peer, *shared_store->directory()).ToString());
    }
    Log(Level::kInfo, "listening",
        {{"grpc", listen.ToString()},
         {"http", http.ToString()},
         {"tls", certificate ? "on" : "off"},
         {"tokens", authorizer.has_secret() ? "required" : "ignored"},
         {"store", DescribeStore(options)},
         {"threads", options.threads},
         {"memory_mib", options.memory_mebibytes},
         {"version", CAROM_VERSION}});

    KeepReloading(reloader, signals.reload);
    int signal = 0;
    sigwait(&signals.stop, &signal);
    Log(Level::kInfo, "stopping", {{"signal", signal == SIGTERM ? "SIGTERM" : "SIGINT"}});
    ExitAfter(kLongestStop);
    cluster ? cluster->membership().Leave() : host.shutdown.Stop();
  }
  Log(Level::kInfo, "stopped");
  Exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace carom

int main(int argc, char** argv) try {
  carom::EnableAssertionsIfAsked();
  const carom::Signals signals;
  const std::variant<carom::Options, int> read = carom::ReadOptions(argc, argv);
  if (const int* exit_code = std::get_if<int>(&read)) return *exit_code;
  const auto& options = std::get<carom::Options>(read);

  std::signal(SIGPIPE, SIG_IGN);
  // A limit on the size of files is then a failing store, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  carom::AllowManyConnections();
  carom::server::StartLog(options.log_level);
  carom::Serve(options, signals);
} catch (const std::exception& error) {
  carom::Log(carom::Level::kError, "cannot start", {{"error", error.what()}});
  carom::Exit(EXIT_FAILURE);
}
