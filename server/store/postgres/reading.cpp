#include "server/store/postgres/reading.h"

#include <fmt/format.h>

namespace carom::store::postgres {
namespace {

// libpq holds a whole result, so large things come in pieces.
constexpr std::int64_t kMeshBytesPerQuery = std::int64_t{2} << 20;
constexpr std::int64_t kRowsPerQuery = 256;

std::string ReadMesh(Connection& connection, const std::string& hash, std::int64_t size) {
  std::string bytes;
  bytes.reserve(size);
  for (std::int64_t offset = 0; offset < size; offset += kMeshBytesPerQuery) {
    bytes += connection
                 .Run(
                     "SELECT substr(bytes, $2::bigint::integer + 1, $3::bigint::integer) FROM carom.meshes "
                     "WHERE hash = $1",
                     {hash, offset, kMeshBytesPerQuery})
                 .Bytes(0, 0);
  }
  return bytes;
}

void ReadMeshes(Connection& connection, std::int64_t id, const ReadCallbacks& callbacks) {
  const Result uses = connection.Run(
      "SELECT hash, length(bytes) FROM carom.mesh_uses LEFT JOIN carom.meshes USING (hash) WHERE session = "
      "$1",
      {id});
  for (int i = 0; i < uses.size(); ++i) {
    if (uses.IsNull(i, 1)) throw Damage("a mesh is missing");
    const std::string hash(uses.Bytes(i, 0));
    callbacks.mesh(hash, [&] { return ReadMesh(connection, hash, uses.Integer(i, 1)); });
  }
}

void ReadParts(Connection& connection, std::int64_t id, std::int64_t position, std::int64_t count,
               const ReadCallbacks& callbacks) {
  for (std::int64_t index = 0; index < count; ++index) {
    const Result part = connection.Run(
        "SELECT bytes FROM carom.parts WHERE session = $1 AND position = $2 AND part = $3::bigint",
        {id, position, index});
    if (part.size() == 0) throw Damage(fmt::format("part {} of the checkpoint is missing", index));
    callbacks.part(position, static_cast<std::uint32_t>(index), part.Bytes(0, 0));
  }
}

void ReadRows(Connection& connection, std::int64_t id, std::int64_t position, std::int64_t last,
              const ReadCallbacks& callbacks) {
  for (bool has_more = true; has_more;) {
    const Result rows = connection.Run(
        "SELECT position, bytes FROM carom.journal WHERE session = $1 AND position > $2 ORDER BY position "
        "LIMIT $3",
        {id, position, kRowsPerQuery});
    int i = 0;
    for (; i < rows.size() && rows.Integer(i, 0) == position + 1; ++i) {
      if (position == last) throw Damage(fmt::format("the journal goes on past its last row, {}", last));
      callbacks.row(++position, rows.Bytes(i, 1));
    }
    has_more = i == kRowsPerQuery;
  }
  if (position < last) throw Damage(fmt::format("row {} of the journal is missing", position + 1));
}

}  // namespace

void ReadSession(Connection& connection, MemberId self_id, std::int64_t id, const ReadCallbacks& callbacks) {
  connection.ReadSnapshot([&] {
    // The lock shows whose snapshot this is. That of a frozen member would keep every table from being
    // vacuumed.
    connection.Run("SELECT pg_advisory_xact_lock_shared($1::bigint)", {self_id});
    const Result session = connection.Run(
        "SELECT checkpoint, part_count, last_position FROM carom.sessions WHERE id = $1", {id});
    if (session.size() == 0) throw Damage("the session is missing");
    if (session.IsNull(0, 0) || session.Integer(0, 1) == 0) throw Damage("the session has no checkpoint");
    ReadMeshes(connection, id, callbacks);
    ReadParts(connection, id, session.Integer(0, 0), session.Integer(0, 1), callbacks);
    ReadRows(connection, id, session.Integer(0, 0), session.Integer(0, 2), callbacks);
  });
}

}  // namespace carom::store::postgres
