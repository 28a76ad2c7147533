#include "server/store/postgres/schema.h"

#include <fmt/core.h>

#include "server/store/postgres/script.h"

namespace carom::store::postgres {
namespace {

constexpr std::int64_t kFormatVersion = 1;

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
    EXECUTE $script${}$script$;
  END IF;
END $make$)";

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
    connection.RunScript(fmt::format(kMake, kTableNames, kScript));
  } catch (const Failure& failure) {
    throw Failure(fmt::format("cannot make the tables of the schema carom: {}", failure.what()));
  }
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
}

}  // namespace carom::store::postgres
