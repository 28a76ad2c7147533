// What the HTTP port answers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace carom::access {
class Gate;
}

namespace carom::session {
class Host;
}

namespace carom::http {

struct Page {
  std::string content_type;
  std::string body;
};

// `path` has no query. Never waits for a tick. Throws a Refusal if the gate does, or the server is not well.
[[nodiscard]] std::optional<Page> FindPage(std::string_view path, std::string_view authorization,
                                           session::Host& host, access::Gate& gate);

}  // namespace carom::http
