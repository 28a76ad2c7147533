#include "server/transport/web/origin_policy.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/url/parse.hpp>
#include <boost/version.hpp>
// Later releases of Boost.URL are a library to link.
#if BOOST_VERSION < 108300
#include <boost/url/src.hpp>
#endif

#include "server/core/base/status.h"

namespace carom::transport::web {
namespace {

// A URL with nothing but a scheme, a host and perhaps a port.
std::optional<boost::urls::url_view> ParseSite(const std::string& text) {
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->encoded_host().empty() || url->has_userinfo() || url->has_query() || url->has_fragment() ||
      url->encoded_path().size() > 1) {
    return std::nullopt;
  }
  return *url;
}

bool CannotBeRepointed(const std::string& host) {
  in_addr numeric{};
  return host.starts_with('[') || inet_pton(AF_INET, host.c_str(), &numeric) == 1 || host == "localhost" ||
         host.ends_with(".localhost");
}

[[noreturn]] void Deny(const std::string& reason) { throw StatusError(Code::kPermissionDenied, reason); }

}  // namespace

std::optional<std::string> NormalOrigin(std::string_view text) {
  const std::string lower = boost::to_lower_copy(std::string(text));
  const auto url = ParseSite(lower);
  if (!url) return std::nullopt;
  const std::string scheme = url->scheme();
  const bool has_usual_port = url->port().empty() || url->port() == (scheme == "https" ? "443" : "80");
  return scheme + "://" + std::string(has_usual_port ? url->encoded_host() : url->encoded_host_and_port());
}

std::optional<std::string> NormalHost(std::string_view text) {
  const std::string lower = "http://" + boost::to_lower_copy(std::string(text));
  const auto url = ParseSite(lower);
  return url ? std::optional(std::string(url->encoded_host())) : std::nullopt;
}

void OriginPolicy::CheckHost(std::string_view host) const {
  if (any_host || host.empty()) return;
  const std::optional<std::string> name = NormalHost(host);
  if (name && (CannotBeRepointed(*name) || hosts.contains(*name))) return;
  Deny(fmt::format("this server does not go by the name {}; if it should, start it with --allow-host",
                   Quote(name.value_or(std::string(host)))));
}

void OriginPolicy::CheckOrigin(std::string_view origin, std::string_view host) const {
  if (origin.empty() || origins.contains("*")) return;
  if (const std::optional<std::string> site = NormalOrigin(origin)) {
    // Behind a proxy, the server cannot know which scheme its pages were fetched by.
    for (const char* scheme : {"http://", "https://"}) {
      if (site == NormalOrigin(scheme + std::string(host))) return;
    }
    if (origins.contains(*site)) return;
  }
  Deny(fmt::format("pages from {} may not use this server; if they should, start it with --allow-origin",
                   Quote(origin)));
}

}  // namespace carom::transport::web
