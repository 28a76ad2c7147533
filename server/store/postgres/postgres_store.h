// A store in PostgreSQL, which the servers of a cluster share.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "server/store/store.h"

namespace carom::store {

// Whether it is meant as a URL for libpq, be it a good one or not.
[[nodiscard]] bool IsPostgresUrl(std::string_view text);
// The user, host, port and database, for the log. Throws a Failure if the URL is malformed.
[[nodiscard]] std::string DescribePostgres(const std::string& url);

// Makes its tables if need be. No Failure of it or of the store has the password.
[[nodiscard]] std::unique_ptr<Store> OpenPostgres(const std::string& url);

}  // namespace carom::store
