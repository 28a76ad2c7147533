#include "server/cluster/retrying_task.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/service/session_registry.h"

namespace carom::cluster {
namespace {

using server::SteadyClock;

constexpr std::chrono::seconds kRetryTimeout{15};
constexpr SteadyClock::duration kShortestPause = std::chrono::milliseconds(10);
constexpr SteadyClock::duration kLongestPause = std::chrono::milliseconds(250);

}  // namespace

void RetryingTask::Start(BlockingPool& pool, server::OutboxPtr caller, Attempt attempt) {
  pool.Post(std::bind_front(&RetryingTask::Run,
                            std::make_shared<RetryingTask>(pool, std::move(caller), std::move(attempt))));
}

void RetryingTask::Run() try {
  if (caller_->is_open()) attempt_(*this);
} catch (const RetryableError& error) {
  Retry(server::StatusOf(error));
} catch (const server::StillRecovering& error) {
  Retry(server::StatusOf(error));
} catch (const store::Failure& failure) {
  Retry(
      {Code::kUnavailable, fmt::format("the store cannot be written: {}; nothing was done", failure.what())});
} catch (const std::exception& error) {
  caller_->Close(server::StatusOf(error));
}

// The pause grows with the wait, so a handover is noticed soon and an outage costs few queries.
void RetryingTask::Retry(const Status& reason) {
  const server::TimePoint now = pool_.clock().Now();
  if (!first_failure_) first_failure_ = now;
  const SteadyClock::duration waited = now - *first_failure_;
  if (waited > kRetryTimeout) return caller_->Close(reason);
  pool_.PostAt(now + std::clamp(waited / 4, kShortestPause, kLongestPause),
               std::bind_front(&RetryingTask::Run, shared_from_this()));
}

}  // namespace carom::cluster
