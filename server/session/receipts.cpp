#include "server/session/receipts.h"

#include <utility>

#include "server/session/limits.h"

namespace carom::session {
namespace {

// The most that one serialised CommandResult takes.
constexpr std::size_t kResultBytes = 20;

}  // namespace

bool Receipts::Repeat(const RequestKey& key, Outbox& caller) const {
  const auto entry = receipts_.find(key.id);
  if (entry == receipts_.end()) return false;
  const Receipt& receipt = entry->second;
  if (receipt.fingerprint != key.fingerprint) {
    Checker().Refuse("request_id", Quote(key.id) + " was used for a different request");
  }
  if (const auto* message = std::get_if<Message>(&receipt.answer)) {
    caller.Reply(*message);
  } else {
    caller.Close(std::get<Status>(receipt.answer));
  }
  return true;
}

Lease Receipts::Reserve(const Batch& batch) const {
  if (batch.key.id.empty()) return Lease(budget_);
  return {budget_, kRecordBytes + batch.commands.size() * kResultBytes, "remembering the request"};
}

void Receipts::Record(const RequestKey& key, const v1::ApplyResponse& response, Lease lease) {
  if (key.id.empty()) return;
  receipts_.insert_or_assign(key.id, Receipt{key.fingerprint, Message(response), std::move(lease)});
  if (!response.scheduled()) AgeOut(key.id);
}

void Receipts::RecordFailure(const RequestKey& key, Status status) {
  if (key.id.empty()) return;
  receipts_.at(key.id).answer = std::move(status);
  AgeOut(key.id);
}

void Receipts::AgeOut(const std::string& newest) {
  oldest_first_.push_back(newest);
  final_bytes_ += receipts_.at(newest).lease.bytes();
  while (oldest_first_.size() > kMaxReceipts || final_bytes_ > kMaxReceiptBytes) {
    final_bytes_ -= receipts_.extract(oldest_first_.front()).mapped().lease.bytes();
    oldest_first_.pop_front();
  }
}

}  // namespace carom::session
