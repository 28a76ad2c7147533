#include "server/store/postgres/url.h"

#include <fmt/format.h>
#include <libpq-fe.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <string_view>

#include "server/store/postgres/postgres_store.h"

namespace carom::store {
namespace postgres {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
constexpr std::size_t kNowhere = std::string_view::npos;

std::string Lowered(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lowered;
}

// A URL that comes from a file often ends with a line break.
std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

[[noreturn]] void Refuse(std::string_view cause) {
  throw Failure(fmt::format(
      "the database's URL is malformed: {}. The form is postgresql://USER:PASSWORD@HOST:PORT/DATABASE",
      cause));
}

// libpq ends the password at the first @, and sees none at all if a / comes before that.
void CheckPunctuation(std::string_view rest) {
  if (std::ranges::any_of(rest, [](unsigned char letter) { return letter <= ' '; })) {
    Refuse("it has a space or a control character; write a space as %20");
  }
  const std::size_t at = rest.rfind('@');
  if (at != kNowhere && rest.find_first_of("@/?") != at) {
    Refuse("in a user's name, a password or a parameter, write @ as %40, / as %2F and ? as %3F");
  }
}

// libpq's own message quotes the URL.
std::string_view CauseOf(std::string_view error) {
  if (error.starts_with("invalid percent") || error.starts_with("forbidden value")) {
    return "it has a bad % escape; write % itself as %25";
  }
  if (error.starts_with("invalid URI query")) return "it has a parameter that libpq does not know";
  if (error.starts_with("missing key") || error.starts_with("extra key")) {
    return "a parameter is not NAME=VALUE; in a value, write & as %26 and = as %3D";
  }
  return "libpq cannot read it";
}

bool IsPortList(std::string_view list) {
  int port = 0;
  return std::ranges::all_of(list, [&](char letter) {
    port = letter == ',' ? 0 : port * 10 + (letter - '0');
    return letter == ',' || (letter >= '0' && letter <= '9' && port <= 65535);
  });
}

// With a separator missing or wrong, the password lands in a setting that messages do quote.
void CheckSettings(const Settings& settings) {
  for (const auto& [keyword, value] : settings) {
    if (keyword.ends_with("password")) continue;
    if (keyword == "port" && !IsPortList(value)) Refuse("its port is not a number up to 65535");
    if (keyword == "user" && value.find(':') != kNowhere) Refuse("its user's name has a colon");
    if (Lowered(value).find("password=") != kNowhere)
      Refuse("its parameters must follow a ? and be joined by &");
  }
}

void AddDefaults(Settings& settings) {
  // A dead network is noticed within about 10 s, whether or not anything is being sent.
  settings.insert({{"keepalives_idle", "4"},
                   {"keepalives_interval", "2"},
                   {"keepalives_count", "3"},
                   {"tcp_user_timeout", "10000"},
                   {"fallback_application_name", "caromd"}});
  settings["client_encoding"] = "UTF8";
}

}  // namespace

Settings ToSettings(const Options& options) {
  Settings settings;
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (option->val != nullptr && *option->val != '\0') settings[option->keyword] = option->val;
  }
  return settings;
}

Settings ParseUrl(const std::string& url) {
  const std::string_view text = Trimmed(url);
  const std::size_t scheme_end = text.find("://");
  const std::string scheme = Lowered(text.substr(0, scheme_end));
  if (scheme_end == kNowhere || (scheme != "postgresql" && scheme != "postgres")) {
    Refuse("it does not begin with postgresql://");
  }
  const std::string_view rest = text.substr(scheme_end + 3);
  CheckPunctuation(rest);

  char* error = nullptr;
  const Options options(PQconninfoParse(fmt::format("postgresql://{}", rest).c_str(), &error),
                        PQconninfoFree);
  const std::unique_ptr<char, decltype(&PQfreemem)> owned_error(error, PQfreemem);
  if (!options) Refuse(CauseOf(error == nullptr ? "" : error));
  Settings settings = ToSettings(options);
  CheckSettings(settings);
  AddDefaults(settings);
  return settings;
}

}  // namespace postgres

bool IsPostgresUrl(std::string_view text) {
  const std::string lowered = postgres::Lowered(postgres::Trimmed(text));
  const std::size_t scheme_end = lowered.find("://");
  if (scheme_end != std::string::npos && lowered.find("postgres") < scheme_end) return true;
  // Near misses count, or they would be taken for a file's name and logged.
  for (const char* start : {"postgres:", "postgresql:", "postgres//", "postgresql//", "host=", "dbname="}) {
    if (lowered.starts_with(start)) return true;
  }
  return lowered.find("password=") != std::string::npos;
}

std::string DescribePostgres(const std::string& url) {
  postgres::Settings settings = postgres::ParseUrl(url);
  // A service's settings come before the environment's, and libpq reads them only to connect.
  if (settings.contains("service")) return "postgresql://?service=" + settings["service"];
  settings.merge(postgres::ToSettings({PQconndefaults(), PQconninfoFree}));
  settings.emplace("host", settings["hostaddr"]);
  settings.emplace("dbname", settings["user"]);
  const std::string& host = settings["host"];
  return fmt::format("postgresql://{}@{}:{}/{}", settings["user"],
                     host.find(':') == std::string::npos ? host : "[" + host + "]", settings["port"],
                     settings["dbname"]);
}

}  // namespace carom::store
