#include "server/store/postgres/schema.h"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "server/store/format.h"
#include "server/store/postgres/script.h"

namespace carom::store::postgres {
namespace {

// Longer than a lease, so that servers which were killed just now have run out of theirs.
constexpr std::chrono::seconds kLongestWaitForServers{6};
constexpr std::chrono::milliseconds kPollInterval{200};

constexpr const char* kTableNames = R"(
SELECT relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = 'carom')";

// The lock, whose key is "CROM", makes servers that start together take turns. An administrator may have made
// the empty schema for a role that cannot.
constexpr const char* kMake = R"(
DO $make$ BEGIN
  PERFORM pg_advisory_xact_lock(1129467725, 0);
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'carom') THEN
    CREATE SCHEMA carom;
  END IF;
  IF NOT EXISTS ({}) THEN
    EXECUTE $script${}{}$script$;
  END IF;
END $make$)";

constexpr const char* kUpgrade = R"(
DO $upgrade$ BEGIN
  PERFORM pg_advisory_xact_lock(1129467725, 0);
  IF (SELECT max(version) FROM carom.format) = 1 THEN
    {}
    EXECUTE $script${}$script$;
  END IF;
END $upgrade$)";

// Another server that is starting may have upgraded the database and joined.
constexpr const char* kEarlierServers = R"(
SELECT string_agg(name, ', ' ORDER BY id) FROM carom.members
WHERE expires > now() AND (SELECT max(version) FROM carom.format) = 1)";

constexpr const char* kLackingPrivileges = R"(
SELECT privilege, relname::text
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
  unnest('{SELECT,INSERT,UPDATE,DELETE,USAGE}'::text[]) privilege
WHERE nspname = 'carom' AND CASE
  WHEN relkind = 'r' AND privilege <> 'USAGE' THEN NOT has_table_privilege(c.oid, privilege)
  WHEN relkind = 'S' AND privilege = 'USAGE' THEN NOT has_sequence_privilege(c.oid, privilege) END)";

void MakeIfMissing(Connection& connection) {
  if (connection.Run(kTableNames).size() > 0) return;
  try {
    connection.RunScript(fmt::format(kMake, kTableNames, kTablesScript, kFunctionsScript));
  } catch (const Failure& failure) {
    throw Failure(fmt::format("cannot make the tables of the schema carom: {}", failure.what()));
  }
}

void WaitForEarlierServers(Connection& connection) {
  const auto end = std::chrono::steady_clock::now() + kLongestWaitForServers;
  for (;; std::this_thread::sleep_for(kPollInterval)) {
    const bool is_last_look = std::chrono::steady_clock::now() > end;
    const Result names = connection.Run(kEarlierServers);
    if (names.IsNull(0, 0)) return;
    if (is_last_look) {
      throw Failure(
          fmt::format("servers of an earlier release are using it, and could not read what this one writes. "
                      "Stop them all "
                      "with SIGTERM, and then start this one: {}",
                      names.Bytes(0, 0)));
    }
  }
}

void Upgrade(Connection& connection) try {
  WaitForEarlierServers(connection);
  connection.RunScript(fmt::format(kUpgrade, kUpgradeScript, kFunctionsScript));
} catch (const Failure& failure) {
  throw Failure(
      fmt::format("cannot upgrade its format from version 1 to {}: {}", kFormatVersion, failure.what()));
}

}  // namespace

void RequireSchema(Connection& connection) {
  MakeIfMissing(connection);
  const bool has_format = !connection.Run("SELECT to_regclass('carom.format')").IsNull(0, 0);
  const std::int64_t version =
      has_format ? connection.Run("SELECT max(version)::bigint FROM carom.format").Integer(0, 0) : 0;
  if (version < 1) throw Failure("its schema carom is not a store of Carom's");
  if (version > kFormatVersion) {
    throw Failure(
        fmt::format("it is from a newer release: its format is version {}, and this release reads {}",
                    version, kFormatVersion));
  }
  if (const Result lacking = connection.Run(kLackingPrivileges); lacking.size() > 0) {
    throw Failure(fmt::format("permission denied: the role lacks {} on carom.{}", lacking.Bytes(0, 0),
                              lacking.Bytes(0, 1)));
  }
  if (version < kFormatVersion) Upgrade(connection);
}

}  // namespace carom::store::postgres
