// What a cluster of 100 servers with 20,000 sessions costs its PostgreSQL.
//
// It starts a database with syncs on, and makes each server's calls in turn over that server's own
// connections. The cost is the processor time of all the database's processes, which other work on the
// machine moves less than it does the clock's.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iterator>
#include <random>
#include <sstream>

#include "server/store/directory.h"
#include "server/store/postgres/postgres_store.h"
#include "tests/support/postgres.h"

namespace carom::store {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kServers = 100;
constexpr int kSessionsEach = 200;
constexpr std::size_t kRowBytes = 100;
constexpr std::chrono::hours kLease{1};

// A process's processor time, with that of its children that have ended.
double ProcessorSeconds(const std::string& process) {
  constexpr int kFirstTimeField = 11;  // After the name. See proc(5).
  const std::string stat = test::ReadFile("/proc/" + process + "/stat");
  std::istringstream line(stat.substr(stat.rfind(')') + 1));
  const std::vector<std::string> fields(std::istream_iterator<std::string>(line), {});
  const double tick = 1.0 / static_cast<double>(sysconf(_SC_CLK_TCK));
  const double ended =
      (std::stod(fields.at(kFirstTimeField + 2)) + std::stod(fields.at(kFirstTimeField + 3))) * tick;
  // Its own time is here in nanoseconds, where ticks would round away most of a backend's.
  return ended + std::stod(test::ReadFile("/proc/" + process + "/schedstat")) * 1e-9;
}

struct Server {
  std::unique_ptr<Store> store;
  std::vector<Change> sessions;  // Each with its last row.
  std::size_t next = 0;
};

class Bench {
 public:
  Bench() {
    for (int number = 0; number < kServers; ++number) {
      Server& server = servers_.emplace_back(Server{OpenPostgres(database_.url())});
      server.store->directory()->Join(fmt::format("carom-7d9c5b6f4-{:05}", number), "10.244.100.100:7452",
                                      kLease);
      for (int i = 0; i < kSessionsEach; ++i) {
        const auto id = static_cast<std::int64_t>(random_() >> 1);
        server.sessions.push_back({.claim = {id, fmt::format("game{}/{:x}", i, id), 1},
                                   .is_new = true,
                                   .rows = {{1, Noise(kRowBytes)}},
                                   .parts = {{1, 0, true, Noise(kRowBytes)}}});
      }
      Write(server, server.sessions);
      for (Change& session : server.sessions) session = {.claim = session.claim, .rows = session.rows};
    }
    database_.Query("VACUUM ANALYZE");
  }

  void Run() {
    fmt::print("PostgreSQL {}\n{:<48}{:>8}{:>12}{:>12}{:>12}\n", database_.Query("SHOW server_version"),
               "Each", "count", "CPU ms", "wall ms", "WAL bytes");
    MeasureCommits();
    MeasureDirectory();
    MeasureCheckpoints();
    MeasureTakeovers();
  }

 private:
  void MeasureCommits() {
    Measure("Commit of 1 session's row", 4000, [&](Server& server) { Commit(server, 1); });
    Measure("Commit of 20 sessions' rows", 2000, [&](Server& server) { Commit(server, 20); });
    Measure("Commit of 200 sessions' rows", 2000, [&](Server& server) { Commit(server, 200); });
    database_.Query("CHECKPOINT");
    Time("The same, just after the database's CHECKPOINT", kServers,
         [&](Server& server) { Commit(server, 200); });
    const int rows = std::stoi(database_.Query("SELECT count(*) FROM carom.journal"));
    Time(fmt::format("200 checkpoints of 2 kB that replace {} rows", rows / kServers), kServers,
         [&](Server& server) {
           std::vector<Change> changes = server.sessions;
           for (Change& change : changes) change.parts = {{change.rows[0].position, 0, true, Noise(2000)}};
           Write(server, changes);
         });
    Time(fmt::format("Vacuum of those {} rows", rows), 1, [&](Server&) { database_.Query("VACUUM"); });
  }

  void MeasureDirectory() {
    const auto measure = [&](const std::string& name, int count, const auto& call) {
      Measure(name, count, [&](Server& server) { std::ignore = call(*server.store->directory()); });
    };
    const std::vector<std::string> name{servers_[0].sessions[0].claim.name};
    measure("ReadView", 4000, [](Directory& directory) { return directory.ReadView(); });
    measure("Renew", 4000, [](Directory& directory) { return directory.Renew(kLease, 0.5, false); });
    measure("Evict, with nothing to do", 4000, [](Directory& directory) { return directory.Evict({}); });
    measure("Locate one name", 4000, [&](Directory& directory) { return directory.Locate(name); });
    measure("HoldersUnder a prefix of 100 names", 2000,
            [](Directory& directory) { return directory.HoldersUnder("game7/"); });
    measure("HoldersUnder a prefix of all names", 200,
            [](Directory& directory) { return directory.HoldersUnder("game"); });
    measure("Holdings", 1000, [](Directory& directory) { return directory.Holdings(); });
    measure("Reserve and Release", 1000, [](Directory& directory) {
      std::ignore = directory.Reserve("new");
      return directory.Release(std::vector<std::string>{"new"});
    });
  }

  void MeasureCheckpoints() {
    const std::string half = Noise(std::size_t{1} << 20);
    Measure("Checkpoint of 2 MiB that replaces another", 200, [&](Server& server) {
      Change& session = server.sessions[0];
      const std::uint64_t position = ++session.rows[0].position;
      Write(server, {{.claim = session.claim,
                      .rows = session.rows,
                      .parts = {{position, 0, false, half}, {position, 1, true, half}}}});
    });
    const ReadCallbacks ignoring{.part = [](auto...) {}, .row = [](auto...) {}};
    Measure("Read of that session", 200,
            [&](Server& server) { server.store->Read(server.sessions[0].claim.id, ignoring); });
  }

  void MeasureTakeovers() {
    Time("Eviction of a server, and its sessions' claim", kServers / 2, [&](Server& server) {
      std::ignore = server.store->directory()->Renew({}, 0, false);
      Store& heir = *servers_.back().store;
      heir.directory()->Evict({});
      if (heir.ClaimOrphans(kSessionsEach).size() != kSessionsEach)
        throw std::logic_error("orphans are missing");
    });
  }

  // A first round makes the connections and their plans.
  void Measure(const std::string& name, int count, const std::function<void(Server&)>& call) {
    for (Server& server : servers_) call(server);
    Time(name, count, call);
  }

  void Time(const std::string& name, int count, const std::function<void(Server&)>& call) {
    const double wal_before = WalBytes();
    const double seconds_before = DatabaseSeconds();
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < count; ++i) call(servers_[i % kServers]);
    const std::chrono::duration<double, std::milli> wall = Clock::now() - start;
    const double seconds = DatabaseSeconds() - seconds_before;
    fmt::print("{:<48}{:>8}{:>12.3f}{:>12.3f}{:>12.0f}\n", name, count, seconds * 1e3 / count,
               wall.count() / count, (WalBytes() - wal_before) / count);
  }

  static void Commit(Server& server, int sessions) {
    std::vector<Change> changes;
    for (int i = 0; i < sessions; ++i) {
      Change& session = server.sessions[server.next++ % kSessionsEach];
      ++session.rows[0].position;
      changes.push_back(session);
    }
    Write(server, changes);
  }

  static void Write(Server& server, const std::vector<Change>& changes) {
    if (!server.store->Write(changes).empty()) throw std::logic_error("a change was left out");
  }

  std::string Noise(std::size_t size) {
    std::string bytes(size, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random_()); });
    return bytes;
  }

  [[nodiscard]] double WalBytes() const {
    return std::stod(database_.Query("SELECT pg_current_wal_insert_lsn() - '0/0'"));
  }

  [[nodiscard]] double DatabaseSeconds() const {
    const std::string parent = std::to_string(database_.id());
    const std::string list = fmt::format("/proc/{0}/task/{0}/children", parent);
    // A backend that ends meanwhile would be counted twice or not at all.
    while (true) {
      const std::string children = test::ReadFile(list);
      try {
        double seconds = ProcessorSeconds(parent);
        std::istringstream words(children);
        for (std::string child; words >> child;) seconds += ProcessorSeconds(child);
        if (test::ReadFile(list) == children) return seconds;
      } catch (const std::exception&) {
        if (test::ReadFile(list) == children) throw;
      }
    }
  }

  // Vacuums and the database's own checkpoints come only where they are measured.
  test::Postgres database_{{"fsync=on", "shared_buffers=1GB", "max_connections=800", "autovacuum=off",
                            "max_wal_size=8GB", "checkpoint_timeout=1h"}};
  std::vector<Server> servers_;
  std::mt19937_64 random_{1};
};

}  // namespace
}  // namespace carom::store

int main() {
  try {
    carom::store::Bench().Run();
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
