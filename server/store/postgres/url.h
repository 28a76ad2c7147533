// A database's URL, taken apart so that no message needs to quote it.
#pragma once

#include <map>
#include <string>

namespace carom::store::postgres {

// By libpq's keywords.
using Settings = std::map<std::string, std::string>;

// Adds Carom's defaults. Throws a Failure, which has nothing of the URL in it, if that is malformed or could
// be read in a way that puts some of the password in another setting.
[[nodiscard]] Settings ParseUrl(const std::string& url);

}  // namespace carom::store::postgres
