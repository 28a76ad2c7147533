#include "server/store/postgres/endpoint.h"

#include <fmt/format.h>
#include <netdb.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "server/store/postgres/values.h"
#include "server/store/store.h"

namespace carom::store::postgres {
namespace {

constexpr const char* kSystemAuthorities = "/etc/ssl/certs/ca-certificates.crt";

// libpq reads a service file only to connect. A bad value stops it between that and opening a socket.
Settings WithLibpqDefaults(const Settings& settings) {
  constexpr const char* kBadValue = "carom-only-reads-settings";
  Settings unusable = settings;
  unusable["target_session_attrs"] = kBadValue;
  const Handle handle = StartConnecting(unusable);
  if (const std::string error = OneLine(PQerrorMessage(handle.get()));
      error.find(kBadValue) == std::string::npos) {
    throw Failure(error);
  }
  Settings all = ToSettings({PQconninfo(handle.get()), PQconninfoFree});
  all.erase("target_session_attrs");
  all.insert(settings.begin(), settings.end());
  // libpq's own default. In a service file it cannot be told from a choice.
  if (all["sslmode"] == "prefer" && !settings.contains("sslmode") && std::getenv("PGSSLMODE") == nullptr)
    all.erase("sslmode");
  return all;
}

std::vector<std::string> SplitAtCommas(const std::string& list) {
  std::vector<std::string> items(1);
  for (const char letter : list) {
    if (letter == ',') {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
  }
  return items;
}

std::vector<std::string> AddressesOf(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &first); error != 0) {
    throw Failure(
        fmt::format("could not translate host name \"{}\" to address: {}", host, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(first, freeaddrinfo);
  std::vector<std::string> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    if (std::ranges::count(addresses, text.data()) == 0) addresses.emplace_back(text.data());
  }
  return addresses;
}

// `address` is as getnameinfo writes it.
bool IsLoopback(std::string_view address) {
  return address == "::1" || address.starts_with("127.") || address.starts_with("::ffff:127.");
}

// Whether the file is there that libpq reads if sslrootcert is not set.
bool HasOwnAuthorities() {
  const char* home = std::getenv("HOME");
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  if (home == nullptr || *home == '\0') {
    getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
    if (found == nullptr) return false;
    home = entry.pw_dir;
  }
  std::error_code unreadable;
  return std::filesystem::exists(std::filesystem::path(home) / ".postgresql/root.crt", unreadable);
}

}  // namespace

Handle StartConnecting(const Settings& settings) {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : settings) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  return {PQconnectStartParams(keywords.data(), values.data(), /*expand_dbname=*/0), PQfinish};
}

std::vector<Settings> SplitByHost(const Settings& settings) {
  Settings all = WithLibpqDefaults(settings);
  const std::size_t count = SplitAtCommas(all["hostaddr"].empty() ? all["host"] : all["hostaddr"]).size();
  if (count > 1) all.emplace("target_session_attrs", "read-write");
  std::vector<Settings> hosts(count, all);
  for (const char* keyword : {"host", "hostaddr", "port"}) {
    const std::vector<std::string> items = SplitAtCommas(all[keyword]);
    if (items.size() == 1) continue;
    for (std::size_t i = 0; i < count; ++i) hosts[i][keyword] = items.at(i);
  }
  return hosts;
}

std::vector<Endpoint> EndpointsOf(const Settings& host) {
  Settings settings = host;
  const std::string name = settings["host"];
  const std::string given = settings["hostaddr"];
  const bool is_unix_socket = given.empty() && (name.empty() || name[0] == '/' || name[0] == '@');
  if (is_unix_socket) return {{std::move(settings)}};
  // A certificate is checked against this.
  if (name.empty()) settings["host"] = given;

  std::vector<Endpoint> endpoints;
  for (const std::string& address : AddressesOf(given.empty() ? name : given)) {
    Endpoint endpoint{settings};
    Settings& own = endpoint.settings;
    own["hostaddr"] = address;
    endpoint.is_verified_by_default = !IsLoopback(address) && own.emplace("sslmode", "verify-full").second;
    if (own["sslmode"] == "verify-full" && own["sslrootcert"].empty() && !HasOwnAuthorities())
      own["sslrootcert"] = kSystemAuthorities;
    endpoints.push_back(std::move(endpoint));
  }
  return endpoints;
}

}  // namespace carom::store::postgres
