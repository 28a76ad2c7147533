#include "server/store/postgres/postgres_store.h"

#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <set>

#include "server/store/postgres/postgres_directory.h"
#include "server/store/postgres/reading.h"
#include "server/store/postgres/schema.h"
#include "server/store/postgres/writing.h"

namespace carom::store {
namespace postgres {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kMaintenancePeriod{15};
// A start has no second try, and may have to wait for another server that is making or upgrading the tables.
constexpr SilenceLimits kOpeningSilenceLimits{std::chrono::seconds(30)};

class PostgresStore final : public Store {
 public:
  explicit PostgresStore(const Settings& settings)
      : database_(settings),
        writer_(database_, /*most=*/1, /*kept=*/1),
        readers_(database_, /*most=*/4, /*kept=*/0),
        directory_(database_, [this](Pool& pool) { RunMaintenance(pool); }) {
    Pool(database_, /*most=*/1, /*kept=*/0, kOpeningSilenceLimits).Use(RequireSchema);
    RunMaintenance(writer_);
  }

  std::vector<Claim> ClaimOrphans(std::size_t most) override { return directory_.ClaimOrphans(most); }

  std::vector<std::int64_t> Write(std::span<const Change> changes) override {
    const MemberId self_id = directory_.self_id();
    for (const Change& change : changes) {
      for (const MeshUse& use : change.meshes) ReplaceIfSuspect(self_id, use);
    }
    return WriteChanges(writer_, self_id, changes);
  }

  void Remove(std::span<const Claim> claims) override {
    const auto [ids, terms] = ToArrays(claims);
    writer_.Run("SELECT carom.remove($1, $2, $3)", {directory_.self_id(), ids, terms});
  }

  void Read(std::int64_t id, const ReadCallbacks& callbacks) override {
    std::set<std::string> meshes;
    ReadCallbacks noting = callbacks;
    noting.mesh = [&](const std::string& hash, const std::function<std::string()>& read) {
      callbacks.mesh(hash, [&] {
        meshes.insert(hash);
        return read();
      });
    };
    try {
      readers_.Use(
          [&](Connection& connection) { ReadSession(connection, directory_.self_id(), id, noting); });
    } catch (const Damage&) {
      const std::scoped_lock lock(mutex_);
      suspect_meshes_.merge(meshes);
      throw;
    }
  }

  [[nodiscard]] std::uint64_t size_bytes() const override { return size_bytes_; }
  [[nodiscard]] Directory* directory() override { return &directory_; }

 private:
  void RunMaintenance(Pool& pool) {
    readers_.CloseSpares();
    if (Clock::now() < next_maintenance_.load()) return;
    next_maintenance_ =
        Clock::now() + kMaintenancePeriod;  // First, so that a failure does not stop the next eviction too.
    size_bytes_ = std::stoull(std::string(pool.RunScript("SELECT carom.tidy()").Bytes(0, 0)));
  }

  void ReplaceIfSuspect(MemberId self_id, const MeshUse& use) {
    std::unique_lock lock(mutex_);
    if (!suspect_meshes_.contains(use.hash)) return;
    lock.unlock();
    ReplaceMesh(writer_, self_id, use);
    lock.lock();
    suspect_meshes_.erase(use.hash);
  }

  Database database_;
  Pool writer_;
  Pool readers_;
  PostgresDirectory directory_;
  std::atomic<Clock::time_point> next_maintenance_ = Clock::time_point::min();
  std::atomic<std::uint64_t> size_bytes_ = 0;

  std::mutex mutex_;
  // Those that a damaged session had. Their next use stores them anew, or it would inherit the damage.
  std::set<std::string> suspect_meshes_;
};

}  // namespace
}  // namespace postgres

std::unique_ptr<Store> OpenPostgres(const std::string& url) {
  const postgres::Settings settings = postgres::ParseUrl(url);
  try {
    return std::make_unique<postgres::PostgresStore>(settings);
  } catch (const Failure& failure) {
    throw Failure(fmt::format("cannot open the store {}: {}", DescribePostgres(url), failure.what()));
  }
}

}  // namespace carom::store
