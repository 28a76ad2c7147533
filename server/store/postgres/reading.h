// Store::Read, for PostgreSQL.
#pragma once

#include "server/store/directory.h"
#include "server/store/postgres/connection.h"

namespace carom::store::postgres {

// If it throws, it leaves a transaction open. The eviction of `me` ends it.
void ReadSession(Connection& connection, MemberId me, std::int64_t id, const Visitor& visitor);

}  // namespace carom::store::postgres
