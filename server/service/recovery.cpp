#include "server/service/recovery.h"

#include <fmt/format.h>

#include <atomic>
#include <memory>
#include <utility>

#include "server/core/base/assert.h"
#include "server/persistence/encoding.h"
#include "server/runtime/log.h"

namespace carom::server {
namespace {

constexpr std::chrono::seconds kReadRetryInterval{1};
// Calls wait for this many failed reads. Then the session is set aside until one works.
constexpr int kReadsWorthWaitingFor = 3;

Creation StoredCreation(const std::string& name, const stored::Head& head) {
  return {.name = name,
          .key = Loaded(head.creation()),
          .paused = true,
          .idle_timeout = Seconds(head.idle_timeout()),
          .founder = head.founder(),
          .overlapping = head.overlapping()};
}

bool IsTransient(const std::exception& error) {
  return dynamic_cast<const store::Failure*>(&error) != nullptr &&
         dynamic_cast<const store::Damage*>(&error) == nullptr;
}

}  // namespace

Status StatusOfReadError(const std::exception& error) {
  if (IsTransient(error))
    return {Code::kUnavailable, fmt::format("the store cannot be read: {}", error.what())};
  const auto* refusal = dynamic_cast<const StatusError*>(&error);
  if (refusal != nullptr && refusal->code() == Code::kResourceExhausted) return StatusOf(error);
  return {Code::kDataLoss, fmt::format("what the store has of it is damaged: {}", error.what())};
}

void Recovery::Begin(const std::vector<store::Claim>& claims) {
  CAROM_ASSERT(claims.empty() || store_writer_ != nullptr);
  registry_.BeginRecovery(claims);
  const std::lock_guard lock(mutex_);
  queue_.insert(queue_.end(), claims.begin(), claims.end());
  while (busy_loaders_ < executors_.loaders.width() && !queue_.empty()) PostNext();
}

// Each session is a job of its own, so that the loaders' other work does not wait behind them all.
void Recovery::PostNext() {
  if (queue_.empty()) return;
  ++busy_loaders_;
  CAROM_ASSERT(busy_loaders_ <= executors_.loaders.width());
  executors_.loaders.Post([this, claim = queue_.front()] {
    Recover(claim, 0);
    const std::lock_guard lock(mutex_);
    --busy_loaders_;
    PostNext();
  });
  queue_.pop_front();
}

void Recovery::Recover(const store::Claim& claim, int failed_reads) try {
  if (!registry_.AwaitsRecovery(registry_.AcquireLock(), claim)) return;
  ReadAndReplay(claim);
} catch (const std::exception& error) {
  const auto lock = registry_.AcquireLock();
  if (!registry_.AwaitsRecovery(lock, claim)) return;
  if (IsTransient(error)) {
    executors_.clock->CallAfter(kReadRetryInterval, [this, claim, failed_reads] {
      executors_.loaders.Post([this, claim, failed_reads] { Recover(claim, failed_reads + 1); });
    });
    if (failed_reads + 1 != kReadsWorthWaitingFor) return;
  }
  registry_.SetAside(lock, claim, StatusOfReadError(error));
}

void Recovery::ReadAndReplay(const store::Claim& claim) {
  const Stopwatch stopwatch;
  const LongWork long_work(LongWork::kLeastItems);
  const MemoryBudget::Overdraft overdraft;
  ++memory_.recoveries;
  const std::unique_ptr<std::atomic<int>, void (*)(std::atomic<int>*)> counted(
      &memory_.recoveries, [](std::atomic<int>* count) { --*count; });
  History history = ReadHistory(store_writer_->store(), claim.id, MeshCheck::kUnlessHeld, memory_);
  const SessionPtr session =
      factory_.Build(StoredCreation(claim.name, history.head), std::move(history.source));
  const ReplayReport report =
      session->ReplayHistory(history, [this](const ReplayReport&) { return registry_.is_stopped(); });

  auto lock = registry_.AcquireLock();
  if (!registry_.AwaitsRecovery(lock, claim)) return;
  session->StoreRecovered(std::make_shared<Journal>(*store_writer_, claim, history.head.family(),
                                                    history.position, history.row_bytes),
                          report.differs_at.has_value());
  registry_.AddRecovered(lock, session);
  Log(Level::kInfo, "session recovered",
      {{"session", claim.name},
       {"tick", session->Info().tick()},
       {"ticks_replayed", report.ticks},
       {"seconds", stopwatch.Elapsed().count()}});
  if (report.differs_at) {
    Log(Level::kWarning, "session diverged",
        {{"session", claim.name},
         {"tick", *report.differs_at},
         {"commands_skipped", report.commands_skipped}});
  }
  lock.unlock();
  session->Wake();
}

}  // namespace carom::server
