#include "tests/support/postgres.h"

#include <libpq-fe.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <utility>

namespace carom::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr uid_t kNobody = 65534;

fs::path ProgramFolder() {
  if (const char* chosen = std::getenv("CAROM_POSTGRES_BIN")) return chosen;
  fs::path newest;
  std::error_code missing;
  for (const fs::directory_entry& version : fs::directory_iterator("/usr/lib/postgresql", missing)) {
    if (fs::exists(version.path() / "bin/initdb")) newest = std::max(newest, version.path() / "bin");
  }
  if (newest.empty())
    throw std::runtime_error("no PostgreSQL: install postgresql, or set CAROM_POSTGRES_BIN");
  return newest;
}

// PostgreSQL refuses to run as root. SIGQUIT, unlike SIGKILL, lets it end its children and free its memory.
Words Unprivileged(const Words& command) {
  Words words{"setpriv", "--pdeathsig=QUIT"};
  if (geteuid() == 0) {
    const std::string id = std::to_string(kNobody);
    words.insert(words.end(), {"--reuid=" + id, "--regid=" + id, "--clear-groups"});
  }
  words.insert(words.end(), {"env", "--chdir=/"});
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

void GiveAway(const fs::path& folder) {
  if (geteuid() != 0) return;
  const auto give = [](const fs::path& path) {
    if (chown(path.c_str(), kNobody, kNobody) != 0)
      throw std::system_error(errno, std::generic_category(), path);
  };
  give(folder);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) give(entry.path());
}

// While the socket is open, the system gives its port to no one else. It does not listen, so the server can.
int HoldFreePort(int socket) {
  const int on = 1;
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  if (setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(socket, reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "no free port");
  }
  return ntohs(address.sin_port);
}

std::string OutputOf(const Words& command) {
  const Outcome outcome = RunProgram(command);
  if (outcome.exit_code != 0) throw std::runtime_error("a program of PostgreSQL's failed: " + outcome.err);
  return outcome.out;
}

std::string Ask(const std::string& url, const std::string& sql) {
  const std::unique_ptr<PGconn, decltype(&PQfinish)> connection(PQconnectdb(url.c_str()), PQfinish);
  if (PQstatus(connection.get()) != CONNECTION_OK) throw std::runtime_error(PQerrorMessage(connection.get()));
  const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQexec(connection.get(), sql.c_str()), PQclear);
  if (const ExecStatusType status = PQresultStatus(result.get());
      status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
    throw std::runtime_error(PQerrorMessage(connection.get()));
  }
  std::string text;
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    if (row > 0) text += '\n';
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      text.append(column > 0 ? "|" : "").append(PQgetvalue(result.get(), row, column));
    }
  }
  return text;
}

}  // namespace

Postgres::Postgres(std::vector<std::string> settings)
    : settings_(std::move(settings)),
      socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)),
      port_(HoldFreePort(socket_)) {
  // initdb takes many times as long as a copy of what it makes.
  const fs::path kept =
      fs::path(CAROM_TEMPLATE_FOLDER) /
      ("postgres-" + std::to_string(std::hash<std::string>()(Program("initdb") + std::to_string(geteuid()))));
  if (fs::exists(kept)) {
    fs::copy(kept, data_folder(), fs::copy_options::recursive);
    fs::permissions(data_folder(), fs::perms::owner_all);
    GiveAway(folder_.path());
  } else {
    MakeTemplate(kept);
  }
  Start();
}

Postgres::~Postgres() {
  server_->Signal(SIGQUIT);
  server_->Signal(SIGCONT);
  std::ignore = WaitUntil([&] { return !server_->IsRunning(); });
  close(socket_);
}

void Postgres::MakeTemplate(const fs::path& kept) {
  const std::string password_file = folder_.Write("password", kPassword);
  GiveAway(folder_.path());
  OutputOf(
      Unprivileged({Program("initdb"), "--pgdata", data_folder(), "--username=postgres", "--pwfile",
                    password_file, "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"}));
  Start();
  Ask(url("postgres") + "?dbname=template1",
      std::string("CREATE ROLE carom LOGIN PASSWORD '") + kPassword +
          "'; ALTER DATABASE postgres RENAME TO carom; ALTER DATABASE carom OWNER TO carom");
  Stop();

  // Of tests that get here together, the first to rename its copy wins. One that cannot keep a copy goes on.
  const fs::path draft = kept.string() + folder_.path().filename().string();
  std::error_code error;
  fs::copy(data_folder(), draft, fs::copy_options::recursive, error);
  if (!error) fs::rename(draft, kept, error);
  fs::remove_all(draft, error);
}

std::string Postgres::url(const std::string& role) const {
  return "postgresql://" + role + ":" + kPassword + "@127.0.0.1:" + std::to_string(port_) + "/carom";
}

void Postgres::Start() {
  Words command{Program("postgres"),
                "-D",
                data_folder(),
                "--port=" + std::to_string(port_),
                "--listen_addresses=127.0.0.1",
                "--unix_socket_directories=",
                "--shared_buffers=32MB",
                "--fsync=off"};
  for (const std::string& setting : settings_) command.push_back("--" + setting);
  server_.emplace(Unprivileged(command));
  const auto is_ready = [&] { return Log().find("database system is ready to accept") != std::string::npos; };
  if (!WaitUntil([&] { return is_ready() || !server_->IsRunning(); }) || !is_ready()) {
    throw std::runtime_error("PostgreSQL did not start: " + Log());
  }
}

void Postgres::Stop(Shutdown shutdown) {
  server_->Signal(shutdown == Shutdown::kFast ? SIGINT : SIGQUIT);
  server_->Wait();
}

std::string Postgres::Query(const std::string& sql) const { return Ask(url("postgres"), sql); }

std::string Postgres::Dump() const {
  return OutputOf({Program("pg_dump"), "--schema=carom", "--no-owner", "--no-privileges", url()});
}

void Postgres::Load(const fs::path& dump) const {
  OutputOf({Program("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file", dump, url()});
}

std::string Postgres::Program(const std::string& name) { return ProgramFolder() / name; }

}  // namespace carom::test
