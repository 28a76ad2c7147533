// What the HTTP port answers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace carom::session {
class Host;
}

namespace carom::http {

struct Page {
  std::string content_type;
  std::string body;
};

// `path` has no query. Never waits for a tick.
[[nodiscard]] std::optional<Page> FindPage(std::string_view path, session::Host& host);

}  // namespace carom::http
