#include "server/persistence/idempotency_cache.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <string_view>
#include <utility>

#include "server/core/validation/limits.h"
#include "server/core/validation/serialization.h"
#include "server/persistence/encoding.h"

namespace carom::server {
namespace {

// The most that one serialised CommandResult takes.
constexpr std::size_t kResultBytes = 25;

// A session's ids may take one part in so many of the budget, and their answers another.
constexpr std::size_t kBudgetPerIds = 4;
constexpr std::size_t kBudgetPerAnswers = 16;

constexpr std::string_view kSeriesMark = "series:";

enum Seed : std::uint8_t { kBatchSeed, kStepSeed, kSeriesSeed };

std::uint64_t Hash(std::string_view id, Seed seed) {
  return XXH3_64bits_withSeed(id.data(), id.size(), seed);
}

// All the ids "series:NAME:NUMBER" of one name share an entry.
IdempotencyLog::Request StepRequestOf(const RequestKey& key) {
  const std::string_view id = key.id;
  if (id.starts_with(kSeriesMark)) {
    const std::size_t digits = id.rfind(':') + 1;
    const char* const end = id.data() + id.size();
    std::uint64_t number = 0;
    if (std::from_chars(id.data() + digits, end, number).ptr == end && number > 0)
      return {Hash(id.substr(0, digits), kSeriesSeed), key.fingerprint, number};
  }
  return {Hash(id, kStepSeed), key.fingerprint};
}

void RequireSame(const RequestKey& key, std::uint64_t fingerprint) {
  if (fingerprint != key.fingerprint)
    Checker().Refuse("request_id", Quote(key.id) + " was used for a different request");
}

const std::string& AnswerTo(const RequestKey& key, const IdempotencyLog::Found& found) {
  RequireSame(key, found.request.fingerprint);
  if (found.answer) return *found.answer;
  Checker().Refuse("request_id", Quote(key.id) + " has been served already, and its reply is no longer kept",
                   Code::kAlreadyExists);
}

}  // namespace

IdempotencyCache::IdempotencyCache(MemoryBudget& budget, const Clock& clock)
    : budget_(budget),
      clock_(clock),
      most_ids_(std::clamp(budget.capacity() / kBudgetPerIds / kRequestIdBytes, 2 * kRequestIdsAlwaysKept,
                           kMaxRequestIds)),
      log_(budget, std::min(budget.capacity() / kBudgetPerAnswers, kMaxKeptReplyBytes)) {}

bool IdempotencyCache::Knows(const RequestKey& key) const {
  return !key.id.empty() && (scheduled_.contains(key.id) || log_.Has(Hash(key.id, kBatchSeed)));
}

void IdempotencyCache::Repeat(const RequestKey& key, Outbox& caller) const {
  if (const auto scheduled = scheduled_.find(key.id); scheduled != scheduled_.end()) {
    RequireSame(key, scheduled->second.fingerprint);
    return caller.Reply(Message(scheduled->second.response));
  }
  const auto answer = Parse<stored::Receipt>(AnswerTo(key, log_.Find(Hash(key.id, kBatchSeed)).value()));
  if (answer.has_failure()) return caller.Close(Loaded(answer.failure()));
  caller.Reply(Message(answer.response()));
}

void IdempotencyCache::RequireRoom(const Batch& batch) {
  if (batch.key.id.empty()) return;
  // A flood of other requests must not keep anyone from pausing or resetting the session.
  const bool is_control = batch.commands.size() == 1 && !batch.at_tick &&
                          (batch.commands[0].has_set_clock() || batch.commands[0].has_reset());
  RequireFewerThan(is_control ? most_ids_ + kRequestIdsAlwaysKept : most_ids_);
}

MemoryReservation IdempotencyCache::Reserve(const Batch& batch) const {
  if (batch.key.id.empty()) return MemoryReservation(budget_);
  return {budget_, kRecordBytes + batch.commands.size() * kResultBytes, "remembering the request"};
}

void IdempotencyCache::Record(const RequestKey& key, const v1::ApplyResponse& response,
                              MemoryReservation reservation) {
  if (key.id.empty()) return;
  if (response.scheduled()) {
    scheduled_.insert_or_assign(
        key.id, Scheduled{key.fingerprint, response.SerializeAsString(), std::move(reservation)});
    return;
  }
  stored::Receipt answer;
  answer.set_response(response.SerializeAsString());
  RecordAnswer(key, answer);
}

void IdempotencyCache::RecordFailure(const RequestKey& key, const Status& status) {
  if (key.id.empty()) return;
  stored::Receipt answer;
  *answer.mutable_failure() = Stored(status);
  RecordAnswer(key, answer);
}

std::optional<stored::Errand> IdempotencyCache::FindStep(const RequestKey& key) {
  if (key.id.empty()) return std::nullopt;
  const IdempotencyLog::Request request = StepRequestOf(key);
  const std::optional<IdempotencyLog::Found> found = log_.Find(request.id);
  if (!found || found->request.number < request.number) {
    RequireFewerThan(most_ids_);
    const MemoryReservation probe(budget_, kRecordBytes, "remembering the request");
    return std::nullopt;
  }
  if (found->request.number == request.number) return Parse<stored::Errand>(AnswerTo(key, *found));
  Checker().Refuse(
      "request_id",
      fmt::format("{} is behind its series, which has reached {}", Quote(key.id), found->request.number),
      Code::kAlreadyExists);
}

void IdempotencyCache::RecordStep(const stored::Errand& record) {
  if (record.key().id().empty()) return;
  stored::Errand answer = record;
  answer.clear_key();
  const IdempotencyLog::Request request = StepRequestOf(Loaded(record.key()));
  if (record.has_progress() && record.results().empty()) {
    const std::optional<IdempotencyLog::Found> found = log_.Find(request.id);
    if (found && found->request.number == request.number && found->answer)
      answer.set_results(Parse<stored::Errand>(*found->answer).results());
  }
  log_.Add(request, answer.SerializeAsString(), clock_.Now());
}

void IdempotencyCache::Store(stored::Head& head) const {
  log_.Store(*head.mutable_receipt_log(), clock_.Now());
  for (const auto& [id, scheduled] : scheduled_) {
    stored::Receipt& receipt = *head.add_receipts();
    *receipt.mutable_key() = Stored(RequestKey{id, scheduled.fingerprint});
    receipt.set_response(scheduled.response);
    receipt.set_is_open(true);
  }
}

void IdempotencyCache::Load(const stored::Head& head) {
  log_.Load(head.receipt_log(), clock_.Now());
  for (const stored::Receipt& receipt : head.receipts()) {
    const RequestKey key = Loaded(receipt.key());
    if (receipt.has_failure()) {
      RecordFailure(key, Loaded(receipt.failure()));
    } else {
      Record(key, Parse<v1::ApplyResponse>(receipt.response()),
             MemoryReservation(budget_, kRecordBytes, "remembering the request"));
    }
  }
  RecordStep(head.last_errand());
}

void IdempotencyCache::RequireFewerThan(std::size_t limit) {
  if (size() >= limit) log_.Expire(clock_.Now());
  if (size() < limit) return;
  Checker().Refuse("request_id",
                   fmt::format("the session has its limit of {} request ids from the last {} s; wait, or put "
                               "more commands in each request",
                               most_ids_, kRequestIdLifetime.count()),
                   Code::kResourceExhausted);
}

void IdempotencyCache::RecordAnswer(const RequestKey& key, const stored::Receipt& answer) {
  scheduled_.erase(key.id);
  log_.Add({Hash(key.id, kBatchSeed), key.fingerprint}, answer.SerializeAsString(), clock_.Now());
}

}  // namespace carom::server
