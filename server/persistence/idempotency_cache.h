// What became of a session's requests, so that a retry is harmless.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "carom/stored/journal.pb.h"
#include "server/core/commands/batch.h"
#include "server/persistence/idempotency_log.h"
#include "server/runtime/outbox.h"

namespace carom::server {

// For one thread at a time. A request without an id is not remembered.
class IdempotencyCache {
 public:
  IdempotencyCache(MemoryBudget& budget, const Clock& clock);

  [[nodiscard]] std::size_t size() const { return log_.size() + scheduled_.size(); }
  // Forgets the requests that no client retries any more. Returns when to call it again.
  std::optional<TimePoint> Expire(TimePoint now) { return log_.Expire(now); }

  // For batches.
  [[nodiscard]] bool Knows(const RequestKey& key) const;
  // Gives `caller` the same answer as to the known request. Throws a StatusError if that was a different one,
  // or if its answer is no longer kept.
  void Repeat(const RequestKey& key, Outbox& caller) const;
  // For a new request. Throws a StatusError if the session can remember no more.
  void RequireRoom(const Batch& batch);
  // Sets memory aside for the batch's answer, or throws a StatusError.
  [[nodiscard]] MemoryReservation Reserve(const Batch& batch) const;
  // The answer to a scheduled batch stays until the next call for the same request replaces it.
  void Record(const RequestKey& key, const v1::ApplyResponse& response, MemoryReservation reservation);
  // Records that a scheduled batch was not applied.
  void RecordFailure(const RequestKey& key, const Status& status);

  // Returns the earlier outcome of a Step or StepMany request, or nothing for a new one. Their ids are
  // separate from those of batches. Throws a StatusError as Repeat and RequireRoom do.
  [[nodiscard]] std::optional<stored::Errand> FindStep(const RequestKey& key);
  // A record without `results` keeps those of the same request's earlier one.
  void RecordStep(const stored::Errand& record);

  void Store(stored::Head& head) const;
  void Load(const stored::Head& head);

 private:
  struct Scheduled {
    std::uint64_t fingerprint;
    std::string response;
    MemoryReservation reservation;
  };

  void RequireFewerThan(std::size_t limit);
  void RecordAnswer(const RequestKey& key, const stored::Receipt& answer);

  MemoryBudget& budget_;
  const Clock& clock_;
  std::size_t most_ids_;
  IdempotencyLog log_;
  std::unordered_map<std::string, Scheduled> scheduled_;
};

}  // namespace carom::server
