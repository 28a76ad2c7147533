#include "server/main/options.h"

#include <oneapi/tbb/info.h>
#include <pwd.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <map>
#include <span>

#include "proto/token.h"
#include "server/main/cgroup.h"
#include "server/store/postgres/postgres_store.h"

namespace carom {
namespace {

constexpr int kBadUsage = 2;
constexpr int kMaxThreads = 256;
constexpr int kLeastMebibytes = 16;
constexpr int kMostMebibytes = 1 << 24;
constexpr int kMostCount = 1'000'000;

struct LimitFlag {
  const char* flag;
  std::size_t access::Limits::*limit;
  const char* help;
};

constexpr std::array<LimitFlag, 6> kLimitFlags{{
    {"--max-connections", &access::Limits::connections, "Connections"},
    {"--max-client-connections", &access::Limits::client_connections, "Connections of one client"},
    {"--max-client-calls", &access::Limits::client_calls, "Open calls of one client"},
    {"--max-call-rate", &access::Limits::call_rate, "Calls a second"},
    {"--max-client-call-rate", &access::Limits::client_call_rate, "Calls a second of one client"},
    {"--max-message-rate", &access::Limits::message_rate, "Messages a second on one stream"},
}};

// oneTBB counts only the cores that the process may run on, but knows nothing of a quota.
std::size_t DefaultThreads(const CgroupLimits& cgroup) {
  const auto cores = static_cast<std::uint64_t>(std::min(tbb::info::default_concurrency(), kMaxThreads));
  return std::min(cores, cgroup.cores.value_or(cores));
}

std::size_t DefaultMebibytes(const CgroupLimits& cgroup) {
  const auto machine = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const std::uint64_t half = std::min(machine, cgroup.memory_bytes.value_or(machine)) / 2;
  return std::clamp<std::uint64_t>(half >> 20, kLeastMebibytes, kMostMebibytes);
}

// As chown does, it takes a name before a number.
uid_t FindUser(const std::string& text) {
  if (const passwd* entry = getpwnam(text.c_str())) return entry->pw_uid;
  uid_t id = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  if (error == std::errc() && stop == text.data() + text.size()) return id;
  throw CLI::ValidationError("--allow-user", "this machine has no user " + Quote(text));
}

std::string CheckAddress(const std::string& text) {
  return ParseAddress(text) ? "" : "\"" + text + "\" is not HOST:PORT with a port from 0 to 65535";
}

// The value is not repeated, since a database URL may hold a password.
std::string CheckStore(const std::string& store) {
  if (store.empty()) return "the path is empty";
  if (store::IsPostgresUrl(store) || store.find("://") == std::string::npos) return "";
  return "is a URL, but does not begin with postgresql://";
}

std::optional<Address> ParseWithOrWithoutPort(const std::string& text) {
  const bool is_bare_ipv6 = std::ranges::count(text, ':') > 1 && !text.starts_with('[');
  const std::optional<Address> whole = ParseAddress(text);
  return whole ? whole : ParseAddress((is_bare_ipv6 ? "[" + text + "]" : text) + ":0");
}

bool MayHavePassword(std::string_view argument) {
  return store::IsPostgresUrl(argument.substr(argument.starts_with("--") ? argument.find('=') + 1 : 0));
}

// The XDG Base Directory Specification counts an empty or relative path as unset.
std::filesystem::path DefaultStore() {
  for (const auto& [variable, below] : {std::pair{"XDG_DATA_HOME", ""}, {"HOME", ".local/share"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder == '/')
      return std::filesystem::path(folder) / below / "carom/sessions.db";
  }
  throw CLI::ValidationError("--store", "is needed, since neither XDG_DATA_HOME nor HOME is set");
}

template <typename Value>
CLI::Option* Add(CLI::App& app, const std::string& flag, const char* type, Value& value,
                 const std::string& help) {
  std::string variable = "CAROM_" + flag.substr(2);
  for (char& c : variable) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
  if constexpr (std::is_same_v<Value, bool>) {
    return app.add_flag(flag, value, help)->envname(variable);
  } else {
    return app.add_option(flag, value, help)->envname(variable)->type_name(type)->capture_default_str();
  }
}

void AddSecurity(CLI::App& app, Options& options) {
  const auto add = [&](const char* flag, auto& value, const char* help) {
    Add(app, flag, "FILE", value, help)->group("Security");
  };
  add("--secret-file", options.secret_file,
      "The secret that signs tokens; or set CAROM_SECRET to the secret itself");
  add("--tls-cert", options.tls_cert, "The certificate and its chain as PEM, for gRPC and HTTP");
  add("--tls-key", options.tls_key, "The certificate's private key as PEM");
  add("--tls-proxy", options.tls_proxy, "TLS ends at a proxy, so serve other machines without it");
  // CAROM_INSECURE is the clients' variable, which must not open a server that is started beside them.
  app.add_flag("--insecure", options.insecure,
               "Serve other machines even without TLS, and without a secret admit everyone")
      ->envname("CAROM_LISTEN_INSECURE")
      ->group("Security");
  const auto allow = [&options](const std::vector<std::string>& users) {
    for (const std::string& user : users) options.allowed_users.insert(FindUser(boost::trim_copy(user)));
  };
  app.add_option_function<std::vector<std::string>>(
         "--allow-user", allow,
         "Without a secret, a user of this machine to admit besides the server's and root")
      ->envname("CAROM_ALLOW_USER")
      ->type_name("USER")
      ->delimiter(',')
      ->group("Security");
  // Otherwise the complaint about an unknown flag would repeat the secret.
  const auto refuse = [](const std::string&) {
    throw CLI::ValidationError("--secret", "other users could read it: use --secret-file or CAROM_SECRET");
  };
  app.add_option_function<std::string>("--secret", refuse)->group("");
}

using Normalise = std::optional<std::string> (*)(std::string_view);

void AddList(CLI::App& app, const char* flag, const char* variable, const char* type,
             std::set<std::string>& list, Normalise normalise, const char* example, const char* help) {
  const auto parse_into = [=, &list](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const std::optional<std::string> item = normalise(boost::trim_copy(text));
      if (!item) throw CLI::ValidationError(flag, Quote(text) + " is not like " + example);
      list.insert(*item);
    }
  };
  app.add_option_function<std::vector<std::string>>(flag, parse_into, help)
      ->envname(variable)
      ->type_name(type)
      ->delimiter(',')
      ->group("Browsers");
}

void AddBrowsers(CLI::App& app, Options& options) {
  AddList(app, "--allow-host", "CAROM_ALLOW_HOST", "NAME", options.origin_policy.hosts,
          transport::web::NormalHost, "desk.example.com", "A name by which browsers reach the server");
  const Normalise origin_or_any = [](std::string_view text) {
    return text == "*" ? "*" : transport::web::NormalOrigin(text);
  };
  AddList(app, "--allow-origin", "CAROM_ALLOW_ORIGIN", "URL", options.origin_policy.origins, origin_or_any,
          "https://game.example.com", "Another site whose pages may connect, or * with a secret");
  Add(app, "--web-root", "FOLDER", options.web_root, "The files to serve in place of the web viewer")
      ->default_str("")
      ->check(CLI::ExistingDirectory)
      ->group("Browsers");
}

void AddCluster(CLI::App& app, Options& options) {
  const auto add = [&](const char* flag, const char* variable, const char* type,
                       std::optional<Address>& address, auto parse, const char* help) {
    const auto parse_into = [=, &address](const std::string& text) {
      address = parse(text);
      if (!address) throw CLI::ValidationError(flag, Quote(text) + " is not " + type);
    };
    app.add_option_function<std::string>(flag, parse_into, help)
        ->envname(variable)
        ->type_name(type)
        ->group("Cluster");
  };
  add("--peer", "CAROM_PEER", "HOST:PORT", options.peer, ParseAddress,
      "Where to serve the cluster's other servers; by default the host of --listen, and any free port");
  add("--advertise", "CAROM_ADVERTISE", "HOST[:PORT]", options.advertise, ParseWithOrWithoutPort,
      "Where they reach that port, if not at its own address");
  Add(app, "--name", "NAME", options.name, "What the cluster calls this server; by default HOSTNAME:PORT")
      ->group("Cluster");
}

void AddQuotas(CLI::App& app, Options& options, std::size_t& mesh_mebibytes) {
  const auto add = [&](const char* flag, const char* type, std::size_t& value, int least, std::size_t most,
                       const char* help) {
    Add(app, flag, type, value, help)->check(CLI::Range(least, static_cast<int>(most)))->group("Quotas");
  };
  add("--max-sessions", "N", options.quotas.sessions, 1, kMaxSessions, "Sessions");
  add("--max-particles", "N", options.memory.particles, 1, physics::kMaxParticles,
      "Particles in one session");
  add("--max-mesh-memory", "MIB", mesh_mebibytes, 0, kMostMebibytes,
      "Mebibytes of all meshes and assets, as uploaded; 0 leaves it to --memory");
  add("--max-places", "N", options.quotas.places, 1, kMostCount,
      "Seats and spectators' places of one client in a game");
}

void AddLimits(CLI::App& app, access::Limits& limits) {
  for (const auto& [flag, limit, help] : kLimitFlags) {
    const char* note = access::kLimitsWithoutSecret.*limit == 0 ? "; none by default without a secret" : "";
    Add(app, flag, "N", limits.*limit, std::string(help) + note)
        ->check(CLI::Range(0, kMostCount))
        ->group("Limits on callers (0 lifts one)");
  }
}

void Complete(const CLI::App& app, Options& options) {
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    throw CLI::ValidationError("--tls-cert and --tls-key must be given together");
  }
  if (app.count("--secret-file") > 0 && options.secret_file.empty()) {
    throw CLI::ValidationError("--secret-file", "the path is empty");
  }
  if (!options.secret_file.empty() || std::getenv(kSecretVariable) != nullptr) return;
  if (options.origin_policy.origins.contains("*"))
    throw CLI::ValidationError("--allow-origin", "* needs a secret, or any site could control the server");
  for (const auto& [flag, limit, help] : kLimitFlags) {
    if (app.count(flag) == 0) options.limits.*limit = access::kLimitsWithoutSecret.*limit;
  }
}

}  // namespace

std::variant<Options, int> ReadOptions(int argc, const char* const* argv) {
  const std::map<std::string, server::Level> levels{{"debug", server::Level::kDebug},
                                                    {"info", server::Level::kInfo},
                                                    {"warning", server::Level::kWarning},
                                                    {"error", server::Level::kError}};
  Options options;
  const CgroupLimits cgroup = ReadCgroupLimits();
  options.threads = DefaultThreads(cgroup);
  options.memory_mebibytes = DefaultMebibytes(cgroup);
  std::string listen = "127.0.0.1:7450";
  std::string http = "127.0.0.1:7451";
  std::string store;
  std::string log_level = "info";
  std::size_t mesh_mebibytes = 0;

  CLI::App app("The Carom physics server. Each flag can also be set by the variable named beside it.",
               "caromd");
  app.set_version_flag("--version", "caromd " CAROM_VERSION);
  Add(app, "--listen", "HOST:PORT", listen, "Where to serve gRPC; port 0 takes any free one")
      ->check(CheckAddress);
  Add(app, "--http", "HOST:PORT", http, "Where to serve the web viewer, /healthz and /metrics")
      ->check(CheckAddress);
  Add(app, "--threads", "N", options.threads, "Threads that compute ticks")
      ->check(CLI::Range(1, kMaxThreads));
  Add(app, "--memory", "MIB", options.memory_mebibytes, "Mebibytes that clients may make the server use")
      ->check(CLI::Range(kLeastMebibytes, kMostMebibytes));
  Add(app, "--store", "STORE", store,
      "What keeps sessions: a SQLite file, a postgresql:// URL or \"memory\"; by default "
      "$XDG_DATA_HOME/carom/sessions.db")
      ->check(CheckStore);
  Add(app, "--log-level", "LEVEL", log_level, "The least severe lines to log")
      ->transform(CLI::IsMember(levels, CLI::ignore_case));
  AddSecurity(app, options);
  AddBrowsers(app, options);
  AddCluster(app, options);
  AddQuotas(app, options, mesh_mebibytes);
  AddLimits(app, options.limits);
  try {
    app.parse(argc, argv);
    Complete(app, options);
    if (store::IsPostgresUrl(store)) {
      options.database_url = store;
    } else if (!boost::iequals(store, "memory")) {
      options.store = store.empty() ? DefaultStore() : std::filesystem::path(store);
    }
  } catch (const CLI::ExtrasError& error) {
    // A URL that lacks its flag, or has a space in it, would be repeated with its password.
    const bool has_url = std::ranges::any_of(std::span(argv, argc), MayHavePassword);
    const CLI::ValidationError discreet(
        "an argument is unknown; a database's URL must follow --store, in quotes");
    has_url ? app.exit(discreet) : app.exit(error);
    return kBadUsage;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  options.listen = *ParseAddress(listen);
  options.http = *ParseAddress(http);
  options.log_level = levels.at(log_level);
  options.memory.bytes = options.memory_mebibytes << 20;
  if (mesh_mebibytes > 0) options.memory.mesh_bytes = mesh_mebibytes << 20;
  return options;
}

}  // namespace carom
