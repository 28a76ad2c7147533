#include "server/session/receipts.h"

#include <utility>

#include "server/session/durable/encoding.h"
#include "server/session/limits.h"
#include "server/session/parse.h"

namespace carom::session {
namespace {

// The most that one serialised CommandResult takes.
constexpr std::size_t kResultBytes = 25;

}  // namespace

void Receipts::Repeat(const RequestKey& key, Outbox& caller) const {
  const Receipt& receipt = receipts_.at(key.id);
  if (receipt.fingerprint != key.fingerprint) {
    Checker().Refuse("request_id", Quote(key.id) + " was used for a different request");
  }
  if (const auto* message = std::get_if<Message>(&receipt.answer)) {
    caller.Reply(*message);
  } else {
    caller.Close(std::get<Status>(receipt.answer));
  }
}

Lease Receipts::Reserve(const Batch& batch) const {
  return batch.key.id.empty() ? Lease(budget_) : LeaseFor(batch.commands.size());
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

void Receipts::Store(google::protobuf::RepeatedPtrField<stored::Receipt>& stored) const {
  const auto add = [&](const std::string& id, const Receipt& receipt) {
    stored::Receipt& added = *stored.Add();
    *added.mutable_key() = Stored(RequestKey{id, receipt.fingerprint});
    added.set_is_open(!receipt.is_final);
    if (const auto* message = std::get_if<Message>(&receipt.answer)) {
      added.set_response(*message->pieces().front());
    } else {
      *added.mutable_failure() = Stored(std::get<Status>(receipt.answer));
    }
  };
  for (const std::string& id : oldest_first_) add(id, receipts_.at(id));
  for (const auto& [id, receipt] : receipts_) {
    if (!receipt.is_final) add(id, receipt);
  }
}

void Receipts::Load(const google::protobuf::RepeatedPtrField<stored::Receipt>& stored) {
  for (const stored::Receipt& receipt : stored) {
    const auto response = Parse<v1::ApplyResponse>(receipt.response());
    const RequestKey key = Loaded(receipt.key());
    receipts_.insert_or_assign(
        key.id, Receipt{key.fingerprint, Message(response), LeaseFor(response.results_size())});
    if (receipt.has_failure()) receipts_.at(key.id).answer = Loaded(receipt.failure());
    if (!receipt.is_open()) AgeOut(key.id);
  }
}

Lease Receipts::LeaseFor(std::size_t results) const {
  return {budget_, kRecordBytes + results * kResultBytes, "remembering the request"};
}

void Receipts::AgeOut(const std::string& newest) {
  oldest_first_.push_back(newest);
  Receipt& receipt = receipts_.at(newest);
  receipt.is_final = true;
  final_bytes_ += receipt.lease.bytes();
  while (oldest_first_.size() > kMaxReceipts || final_bytes_ > kMaxReceiptBytes) {
    final_bytes_ -= receipts_.extract(oldest_first_.front()).mapped().lease.bytes();
    oldest_first_.pop_front();
  }
}

}  // namespace carom::session
