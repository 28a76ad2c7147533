#include "server/store/postgres/connection.h"

#include <fmt/core.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <sstream>
#include <vector>

namespace carom::store::postgres {
namespace {

constexpr int kBinary = 1;
constexpr std::size_t kLargeBufferBytes = std::size_t{16} << 20;
// PostgreSQL hangs up on a message of 1 GiB.
constexpr std::size_t kMaxStatementBytes = std::size_t{1000} << 20;

// Whatever the database's defaults are:
// - The functions rely on each statement seeing what was committed before it.
// - Every query goes by an index, though its plan is made once and perhaps while the tables are empty.
// - The backend of a machine that has vanished ends, and lets go of its locks and its snapshot.
// - A commit waits for the disk, and for a synchronous standby if the database's default says so.
constexpr const char* kSetUp = R"(
SET search_path = pg_catalog;
SET default_transaction_isolation = 'read committed';
SET plan_cache_mode = force_generic_plan;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET max_parallel_workers_per_gather = 0;
SET jit = off;
SET tcp_keepalives_idle = 4;
SET tcp_keepalives_interval = 2;
SET tcp_keepalives_count = 3;
SET lock_timeout = '30s';
SET idle_in_transaction_session_timeout = '10min';
SELECT set_config('synchronous_commit', coalesce(nullif(value, 'off'), 'on'), false)
FROM current_setting('synchronous_commit') value;
SELECT pg_is_in_recovery(), current_setting('transaction_read_only');
)";

// libpq gives a line for each attempt and each hint, and often the same one twice.
std::string OneLine(const char* message) {
  std::string joined;
  std::istringstream lines(message);
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (joined.find(line) == std::string::npos) joined.append(joined.empty() ? "" : "; ").append(line);
  }
  return joined;
}

PGconn* Connect(const Settings& settings) {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : settings) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  return PQconnectdbParams(keywords.data(), values.data(), /*expand_dbname=*/0);
}

}  // namespace

Connection::Connection(const Settings& settings) : connection_(Connect(settings), PQfinish) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) throw Failure(OneLine(PQerrorMessage(connection_.get())));
  PQsetNoticeProcessor(
      connection_.get(), [](void*, const char*) {}, nullptr);
  const Result state = RunScript(kSetUp);
  if (state.Bytes(0, 0) == "t")
    throw Failure("the database is a read-only standby, and Carom needs the primary");
  if (state.Bytes(0, 1) == "on")
    throw Failure("the database is read-only: default_transaction_read_only is on");
}

Result Connection::Run(const char* sql, std::initializer_list<Argument> arguments) {
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::size_t total = 0;
  for (const Argument& argument : arguments) {
    values.push_back(argument.bytes().data());
    lengths.push_back(static_cast<int>(argument.bytes().size()));
    total += argument.bytes().size();
  }
  if (total > kMaxStatementBytes) {
    throw Damage(fmt::format("{} bytes are too many for PostgreSQL to take at once", total));
  }
  has_large_buffers_ |= total > kLargeBufferBytes;

  auto statement = prepared_.find(sql);
  if (statement == prepared_.end()) {
    const std::string name = fmt::format("carom{}", prepared_.size());
    Checked(PQprepare(connection_.get(), name.c_str(), sql, 0, nullptr));
    statement = prepared_.emplace(sql, name).first;
  }
  const std::vector<int> formats(values.size(), kBinary);
  return Checked(PQexecPrepared(connection_.get(), statement->second.c_str(), static_cast<int>(values.size()),
                                values.data(), lengths.data(), formats.data(), kBinary));
}

Result Connection::RunScript(const std::string& sql) {
  return Checked(PQexec(connection_.get(), sql.c_str()));
}

Result Connection::Checked(PGresult* answer) {
  Result result(answer);
  if (const ExecStatusType status = PQresultStatus(answer);
      status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
    ++answers_;
    return result;
  }
  // The rest of the database's report can quote values.
  const char* primary = PQresultErrorField(answer, PG_DIAG_MESSAGE_PRIMARY);
  const std::string message = OneLine(primary == nullptr ? PQerrorMessage(connection_.get()) : primary);
  const char* code = PQresultErrorField(answer, PG_DIAG_SQLSTATE);
  // An error with no code is libpq's own, which may not yet have marked the connection as bad.
  if (code == nullptr || PQstatus(connection_.get()) != CONNECTION_OK) {
    throw Disconnection("lost the connection to the database: " + message);
  }
  if (std::string_view(code) == "40P01") throw Deadlock(message);
  if (std::string_view(code) == "XX001") throw Damage(message);
  throw Failure(message);
}

// All that the database says unasked is that it is about to hang up, or now and then that a setting has
// changed.
bool Connection::SeemsOpen() {
  pollfd watched{.fd = PQsocket(connection_.get()), .events = POLLIN};
  return poll(&watched, 1, 0) == 0;
}

std::string Connection::LocalAddress() const {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  const bool is_known = getsockname(PQsocket(connection_.get()), address, &size) == 0;
  if (is_known && storage.ss_family == AF_UNIX) return "127.0.0.1";
  char host[NI_MAXHOST];
  if (!is_known || getnameinfo(address, size, host, sizeof host, nullptr, 0, NI_NUMERICHOST) != 0) {
    throw Failure("cannot tell this machine's address from its connection to the database");
  }
  return host;
}

}  // namespace carom::store::postgres
