// What became of a session's latest requests, so that a retry is harmless.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "carom/stored/journal.pb.h"
#include "server/session/batch.h"
#include "server/session/outbox.h"

namespace carom::session {

// For one thread at a time. A request without an id leaves no receipt.
class Receipts {
 public:
  explicit Receipts(Budget& budget) : budget_(budget) {}

  [[nodiscard]] std::size_t size() const { return receipts_.size(); }
  [[nodiscard]] bool Knows(const RequestKey& key) const { return receipts_.contains(key.id); }
  // Gives `caller` the same answer as to the known request. Throws a Refusal if that was a different one.
  void Repeat(const RequestKey& key, Outbox& caller) const;

  // Sets memory aside for the batch's receipt, or throws a Refusal.
  [[nodiscard]] Lease Reserve(const Batch& batch) const;
  // The receipt of a scheduled batch stays until the next call for the same request replaces it.
  void Record(const RequestKey& key, const v1::ApplyResponse& response, Lease lease);
  // Records that a scheduled batch was not applied.
  void RecordFailure(const RequestKey& key, Status status);

  void Store(google::protobuf::RepeatedPtrField<stored::Receipt>& stored) const;
  void Load(const google::protobuf::RepeatedPtrField<stored::Receipt>& stored);

 private:
  struct Receipt {
    std::uint64_t fingerprint;
    std::variant<Message, Status> answer;
    Lease lease;
    bool is_final = false;
  };

  [[nodiscard]] Lease LeaseFor(std::size_t results) const;
  void AgeOut(const std::string& newest);

  Budget& budget_;
  std::unordered_map<std::string, Receipt> receipts_;
  std::deque<std::string> oldest_first_;  // Of those that are final.
  std::size_t final_bytes_ = 0;
};

}  // namespace carom::session
