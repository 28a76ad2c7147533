#include "server/transport/web/responses.h"

#include <openssl/crypto.h>

#include <boost/beast/http/rfc7230.hpp>
#include <boost/beast/websocket/rfc6455.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <utility>

#include "server/access/authorizer.h"
#include "server/runtime/log.h"

namespace carom::transport::web {
namespace {

namespace beast = boost::beast;
using beast::http::field;
using beast::http::status;
using beast::http::verb;

constexpr std::string_view kText = "text/plain; charset=utf-8";
// Nothing comes from elsewhere, and no markup becomes code. Loaders of models
// reach the textures and buffers within a file by blob: and data:, and start their decoders' workers by
// blob:.
constexpr std::string_view kContentPolicy =
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self' blob:; style-src 'self'; "
    "img-src 'self' blob: data:; media-src 'self' blob: data:; font-src 'self' data:; "
    "connect-src 'self' blob: data:; manifest-src 'self'; base-uri 'none'; form-action 'none'";
constexpr std::string_view kNoFraming = "; frame-ancestors 'none'";

const access::AccessRule kHealthRule{.least_role = std::nullopt, .path = "/healthz"};
const access::AccessRule kMetricsRule{.least_role = server::Role::kAdmin,
                                      .scope = access::Scope::kEverything,
                                      .admits_scrapers = true,
                                      .path = "/metrics"};

Response Reply(status code, std::string_view type, std::string body) {
  Response response(code, 11, std::move(body));
  response.set(field::content_type, type);
  response.set(field::cache_control, "no-cache");
  response.set("Content-Security-Policy", std::string(kContentPolicy).append(kNoFraming));
  response.set("X-Content-Type-Options", "nosniff");
  response.set("Referrer-Policy", "no-referrer");
  response.set("Cross-Origin-Opener-Policy", "same-origin");
  response.set("Cross-Origin-Resource-Policy", "same-origin");
  return response;
}

bool AcceptsGzip(const Request& request) {
  for (const auto& [coding, parameters] : beast::http::ext_list(request[field::accept_encoding])) {
    if (!beast::iequals(coding, "gzip")) continue;
    const auto is_zero = [](const auto& weight) {
      return weight.second.find_first_not_of("0.") == weight.second.npos;
    };
    return std::none_of(parameters.begin(), parameters.end(), is_zero);
  }
  return false;
}

Response RespondWithFile(std::string_view path, const Request& request, const Files& files) {
  const auto escaped = boost::urls::make_pct_string_view(path);
  if (!escaped) return Refuse(status::bad_request);
  const auto found = files.find(path == "/" ? "/index.html" : escaped->decode());
  if (found == files.end()) {
    return Refuse(status::not_found,
                  path == "/" ? "this server has no web viewer; see caromd --web-root" : "");
  }
  const File& file = found->second;
  const bool is_known = request[field::if_none_match] == file.tag;
  const bool packs = !is_known && !file.gzipped.empty() && AcceptsGzip(request);
  Response response = is_known ? Reply(status::not_modified, file.content_type, "")
                               : Reply(status::ok, file.content_type, packs ? file.gzipped : file.body);
  if (packs) response.set(field::content_encoding, "gzip");
  response.set(field::etag, file.tag);
  response.set(field::vary, "Accept-Encoding");
  return response;
}

bool HasFrameKey(std::string_view target, const std::string& key) {
  const auto url = boost::urls::parse_origin_form(target);
  if (!url) return false;
  const auto found = url->params().find("frame");
  const std::string given = found == url->params().end() ? "" : (*found).value;
  return given.size() == key.size() && CRYPTO_memcmp(given.data(), key.data(), key.size()) == 0;
}

// A notebook's origin cannot be known, and may have any scheme. So the key stands in for it.
Response RespondWithPage(std::string_view path, const Request& request, const Content& content) {
  Response response = RespondWithFile(path, request, content.files);
  if (path == "/" && HasFrameKey(request.target(), content.frame_key)) {
    response.set("Content-Security-Policy", kContentPolicy);
    response.set("Cross-Origin-Resource-Policy", "cross-origin");
  }
  return response;
}

}  // namespace

Response Refuse(status code, std::string_view reason) {
  Response response = Reply(
      code, kText,
      std::string(reason.empty() ? std::string_view(beast::http::obsolete_reason(code)) : reason) + "\n");
  if (code == status::method_not_allowed) response.set(field::allow, "GET, HEAD");
  if (code == status::unauthorized) response.set(field::www_authenticate, "Bearer");
  if (code == status::upgrade_required) response.set(field::upgrade, "websocket");
  return response;
}

std::optional<Response> Respond(const Request& request, access::User user, const Site& site) try {
  if (request.method() != verb::get && request.method() != verb::head)
    return Refuse(status::method_not_allowed);
  const std::string_view target = request.target();
  const std::string_view path = target.substr(0, target.find('?'));
  // Probes and scrapers come by any name. A probe learns nothing, and a scraper must show a token.
  if (path == "/livez") return Reply(status::ok, kText, "ok\n");
  if (path != "/healthz" && (path != "/metrics" || !site.calls.authorizer.has_secret()))
    site.content.origin_policy.CheckHost(request[field::host]);

  if (path == "/socket") {
    site.content.origin_policy.CheckOrigin(request[field::origin], request[field::host]);
    if (beast::websocket::is_upgrade(request)) return std::nullopt;
    return Refuse(status::upgrade_required, "this path takes a WebSocket");
  }
  if (path != "/healthz" && path != "/metrics") return RespondWithPage(path, request, site.content);
  site.calls.authorizer.AdmitPage(path == "/metrics" ? kMetricsRule : kHealthRule,
                                  request[field::authorization], user);
  if (path == "/metrics")
    return Reply(status::ok, "text/plain; version=0.0.4; charset=utf-8",
                 site.monitor.MetricsText(site.calls.authorizer.quotas().connection_count()));
  if (site.monitor.is_healthy()) return Reply(status::ok, kText, "ok\n");
  return Refuse(status::service_unavailable,
                site.monitor.is_store_failing() ? "the store cannot be written"
                                                : "the server is stopping, or out of touch with its cluster");
} catch (const StatusError& error) {
  // A browser does not tell a page why its WebSocket was refused.
  server::Log(server::Level::kDebug, "request refused", {{"error", error.what()}});
  return Refuse(error.code() == Code::kUnauthenticated ? status::unauthorized : status::forbidden,
                error.what());
}

}  // namespace carom::transport::web
