// What became of a session's latest requests, so that a retry is harmless.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "server/session/batch.h"
#include "server/session/outbox.h"

namespace carom::session {

// For one thread at a time. A request without an id leaves no receipt.
class Receipts {
 public:
  explicit Receipts(Budget& budget) : budget_(budget) {}

  // If the request has been seen, gives `caller` the same answer and returns true. Throws a Refusal if
  // its id belongs to a different request.
  [[nodiscard]] bool Repeat(const RequestKey& key, Outbox& caller) const;

  // Sets memory aside for the batch's receipt, or throws a Refusal.
  [[nodiscard]] Lease Reserve(const Batch& batch) const;
  // The receipt of a scheduled batch stays until the next call for the same request replaces it.
  void Record(const RequestKey& key, const v1::ApplyResponse& response, Lease lease);
  // Records that a scheduled batch was not applied.
  void RecordFailure(const RequestKey& key, Status status);

 private:
  struct Receipt {
    std::size_t fingerprint;
    std::variant<Message, Status> answer;
    Lease lease;
  };

  void AgeOut(const std::string& newest);

  Budget& budget_;
  std::unordered_map<std::string, Receipt> receipts_;
  std::deque<std::string> oldest_first_;  // Of those that are final.
  std::size_t final_bytes_ = 0;
};

}  // namespace carom::session
