#include "server/store/postgres/connection.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <random>
#include <utility>
#include <vector>

namespace carom::store::postgres {
namespace {

constexpr int kBinary = 1;
constexpr std::size_t kLargeBufferBytes = std::size_t{16} << 20;
// PostgreSQL hangs up on a message of 1 GiB.
constexpr std::size_t kMaxStatementBytes = std::size_t{1000} << 20;
// A lock with two keys is apart from the members' locks, which have one. Each is a positive integer.
constexpr std::int64_t kKeyRange = std::int64_t{1} << 31;

// The functions rely on each statement seeing what was committed before it.
constexpr const char* kReadCommitted = "ISOLATION LEVEL READ COMMITTED";

// Whatever the database's defaults are:
// - Every query goes by an index, though its plan is made once and perhaps while the tables are empty.
// - The backend of a machine that has vanished ends, and lets go of its locks and its snapshot.
// - A commit waits for the disk, and for a synchronous standby if the database's default says so.
constexpr const char* kSettings = R"(
SET {scope} search_path = pg_catalog;
SET {scope} default_transaction_isolation = 'read committed';
SET {scope} plan_cache_mode = force_generic_plan;
SET {scope} enable_seqscan = off;
SET {scope} enable_bitmapscan = off;
SET {scope} enable_hashjoin = off;
SET {scope} enable_mergejoin = off;
SET {scope} max_parallel_workers_per_gather = 0;
SET {scope} jit = off;
SET {scope} tcp_keepalives_idle = 4;
SET {scope} tcp_keepalives_interval = 2;
SET {scope} tcp_keepalives_count = 3;
SET {scope} lock_timeout = '30s';
SET {scope} idle_in_transaction_session_timeout = '10min';
SELECT set_config('synchronous_commit', coalesce(nullif(value, 'off'), 'on'), {is_local}), {lock}({high}, {low})
FROM current_setting('synchronous_commit') value)";

constexpr const char* kState = R"(
SELECT pg_catalog.pg_is_in_recovery(), pg_catalog.current_setting('transaction_read_only'),
  pg_catalog.pg_backend_pid(), extract(epoch FROM pg_catalog.pg_postmaster_start_time()))";

// The name of a WAL file begins with its timeline. pg_control_checkpoint() lags behind a promotion.
constexpr const char* kTimeline = R"(
SELECT system_identifier, pg_catalog.left(pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_lsn()), 8)
FROM pg_catalog.pg_control_system())";

constexpr const char* kEndBackend = R"(
SELECT pg_terminate_backend(pid) FROM pg_locks
WHERE locktype = 'advisory' AND objsubid = 2 AND classid = {} AND objid = {})";

std::int64_t RandomKey() {
  std::random_device random;
  return std::uniform_int_distribution<std::int64_t>(0, kKeyRange * kKeyRange - 1)(random);
}

// The host lacks a resource such as disk space, has an I/O error, or has been made read-only.
bool IsFaultOfHost(std::string_view code) {
  return code.starts_with("53") || code.starts_with("58") || code == "25006";
}

// As PQexec, but the COMMIT after a script does not hide its rows.
PGresult* ExecuteScript(PGconn* handle, const std::string& script) {
  if (PQsendQuery(handle, script.c_str()) == 0) return nullptr;
  PGresult* kept = nullptr;
  while (PGresult* next = PQgetResult(handle)) {
    const bool is_kept = kept == nullptr || PQresultStatus(next) != PGRES_COMMAND_OK;
    PQclear(is_kept ? std::exchange(kept, next) : next);
    if (PQstatus(handle) != CONNECTION_OK) break;
  }
  return kept;
}

}  // namespace

Connection::Socket::~Socket() {
  if (descriptor >= 0) close(descriptor);
}

Connection::Connection(Database& database, SilenceLimits limits) : database_(database), limits_(limits) {
  database_.connector().Connect(std::bind_front(&Connection::SetUp, this));
}

void Connection::SetUp(Handle handle, const Connector::HostAddress& host_address) {
  // Nothing is kept of a host that was tried before, whose key may count as abandoned.
  if (socket_.descriptor >= 0) close(socket_.descriptor);
  key_ = RandomKey();
  host_address_ = host_address;
  handle_ = std::move(handle);
  PQsetNoticeProcessor(
      handle_.get(), [](void*, const char*) {}, nullptr);
  socket_.descriptor = fcntl(PQsocket(handle_.get()), F_DUPFD_CLOEXEC, 0);
  if (socket_.descriptor < 0) throw Failure("too many files are open for a connection to the database");

  const Result state = Send(kState);
  if (state.Bytes(0, 0) == "t")
    throw Failure("the database is a read-only standby, and Carom needs the primary");
  if (state.Bytes(0, 1) == "on")
    throw Failure("the database is read-only: default_transaction_read_only is on");
  // A pooler makes up the process id that it gives a client.
  is_pooled_ = state.Bytes(0, 2) != std::to_string(PQbackendPID(handle_.get()));
  generation_ = database_.NotePrimary(state.Bytes(0, 3), ReadTimeline());
  if (!is_pooled_) Send(SettingsScript(/*is_local=*/false));
}

std::optional<Timeline> Connection::ReadTimeline() try {
  const Result row = Send(kTimeline);
  return Timeline{std::string(row.Bytes(0, 0)), std::stoul(std::string(row.Bytes(0, 1)), nullptr, 16)};
} catch (const Disconnection&) {
  throw;
} catch (const Failure&) {
  // Every role may call these functions by default, but a hosted database may withhold them.
  return std::nullopt;
}

std::string Connection::SettingsScript(bool is_local) const {
  return fmt::format(kSettings, fmt::arg("scope", is_local ? "LOCAL" : "SESSION"),
                     fmt::arg("is_local", is_local),
                     fmt::arg("lock", is_local ? "pg_advisory_xact_lock" : "pg_advisory_lock"),
                     fmt::arg("high", key_ / kKeyRange), fmt::arg("low", key_ % kKeyRange));
}

bool Connection::NeedsOwnTransaction() const {
  return is_pooled_ && PQtransactionStatus(handle_.get()) == PQTRANS_IDLE;
}

// BEGIN has a round trip of its own, so that no statement is sent to a backend that could not be found again.
void Connection::Begin(std::string_view mode) {
  Send(fmt::format("BEGIN {};{}", mode, is_pooled_ ? SettingsScript(/*is_local=*/true) : ""));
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
  const int count = static_cast<int>(values.size());
  const std::vector<int> formats(values.size(), kBinary);

  if (!is_pooled_ && !prepared_.contains(sql)) {
    const std::string name = fmt::format("carom{}", prepared_.size());
    RoundTrip({}, [&] { return PQprepare(handle_.get(), name.c_str(), sql, 0, nullptr); });
    prepared_.emplace(sql, name);
  }
  const bool has_own_transaction = NeedsOwnTransaction();
  if (has_own_transaction) Begin(kReadCommitted);
  Result result = RoundTrip(sql, [&] {
    return is_pooled_ ? PQexecParams(handle_.get(), sql, count, nullptr, values.data(), lengths.data(),
                                     formats.data(), kBinary)
                      : PQexecPrepared(handle_.get(), prepared_.at(sql).c_str(), count, values.data(),
                                       lengths.data(), formats.data(), kBinary);
  });
  if (has_own_transaction) Send("COMMIT", fmt::format("COMMIT {}", sql));
  ++answers_;
  return result;
}

Result Connection::RunScript(const std::string& sql) {
  const bool has_own_transaction = NeedsOwnTransaction();
  if (has_own_transaction) Begin(kReadCommitted);
  Result result = Send(has_own_transaction ? sql + ";COMMIT" : sql, sql);
  ++answers_;
  return result;
}

void Connection::ReadSnapshot(const std::function<void()>& work) {
  Begin("ISOLATION LEVEL REPEATABLE READ READ ONLY");
  work();
  Send("COMMIT");
}

// A backend that is told to end begins no other statement, and one that is committing keeps its locks until
// it has. So this need not wait.
void Connection::EndAbandonedBackends() {
  for (const std::int64_t key : database_.abandoned()) {
    Send(fmt::format(kEndBackend, key / kKeyRange, key % kKeyRange));
    database_.NoteEnded(key);
  }
}

Result Connection::Send(const std::string& script, std::string_view statement) {
  return RoundTrip(statement, [&] { return ExecuteScript(handle_.get(), script); });
}

Result Connection::RoundTrip(std::string_view statement, const std::function<PGresult*()>& call) {
  Result result(nullptr);
  const std::chrono::duration<double> silence =
      database_.watchdog().Watch(socket_.descriptor, statement, limits_, [&] { result = Result(call()); });
  if (silence.count() > 0) {
    database_.NoteAbandoned(key_);
    database_.NoteTimeout();
    database_.connector().Demote(host_address_);
    throw Timeout(fmt::format("the database at \"{}\", port {} has not answered for {:.0f} s",
                              PQhost(handle_.get()), PQport(handle_.get()), silence.count()));
  }
  if (const ExecStatusType status = PQresultStatus(result.get());
      status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
    return result;
  }
  // The rest of the database's report can quote values.
  const char* primary = PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY);
  const std::string message = OneLine(primary == nullptr ? PQerrorMessage(handle_.get()) : primary);
  const char* code = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
  // An error with no code is libpq's own, which may not yet have marked the connection as bad.
  if (code == nullptr || PQstatus(handle_.get()) != CONNECTION_OK) {
    database_.NoteAbandoned(key_);
    throw Disconnection("lost the connection to the database: " + message);
  }
  if (IsFaultOfHost(code)) database_.connector().Demote(host_address_);
  if (std::string_view(code) == "40P01") throw Deadlock(message);
  if (std::string_view(code) == "XX001") throw Damage(message);
  throw Failure(message);
}

// All that the database says unasked is that it is about to hang up, or now and then that a setting has
// changed.
bool Connection::SeemsUsable() {
  if (generation_ != database_.generation()) {
    // If the link is stalled, the backend does not hear that its client has gone.
    database_.NoteAbandoned(key_);
    return false;
  }
  pollfd watched{.fd = socket_.descriptor, .events = POLLIN};
  return poll(&watched, 1, 0) == 0;
}

std::string Connection::LocalAddress() const {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  const bool is_known = getsockname(socket_.descriptor, address, &size) == 0;
  if (is_known && storage.ss_family == AF_UNIX) return "127.0.0.1";
  char host[NI_MAXHOST];
  if (!is_known || getnameinfo(address, size, host, sizeof host, nullptr, 0, NI_NUMERICHOST) != 0) {
    throw Failure("cannot tell this machine's address from its connection to the database");
  }
  return host;
}

}  // namespace carom::store::postgres
