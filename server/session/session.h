// One named simulation, which takes requests from any thread and runs in slices on the worker pool.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/session/replay.h"
#include "server/session/runner.h"

namespace carom::server {

struct Creation {
  std::string name;
  RequestKey key;
  bool paused = false;
  Seconds idle_timeout{0};  // Zero: it never expires.
  bool ephemeral = false;
  bool unlisted = false;
  std::string founder;            // Of a match: the client that it was made for.
  std::uint64_t overlapping = 0;  // As in CreateSessionResponse. The session counts it as it loads a scene.
};

// What a request does to a tick that keeps it waiting for more than a moment.
enum class Preemption {
  kNone,
  kSuspend,  // It changes nothing, so it is served as of the last whole tick, which then goes on.
  kCancel,   // The tick is undone, and all requests are served.
};

// Requests wait in a mailbox and are served in order between ticks. No method waits for a tick.
class Session : public std::enable_shared_from_this<Session> {
 public:
  // Loads the source, which may take seconds. Throws a StatusError. Call Wake to start it. Once it has been
  // idle for too long it calls `expire`, which should close it.
  Session(Creation creation, SessionSource source, const SessionContext& context,
          std::function<void(Session&)> expire);

  // Before the first Wake, call StoreNew for a new stored session, or ReplayHistory and then StoreRecovered.
  void StoreNew(JournalPtr journal);
  [[nodiscard]] ReplayReport ReplayHistory(const History& history, Replay::ShouldStop should_stop);
  void StoreRecovered(JournalPtr journal, bool has_diverged);
  // Null if it is ephemeral.
  [[nodiscard]] const JournalPtr& journal() const { return journal_; }
  // Throws a StatusError if the session is stored and the store is failing.
  void RequireStore() const;
  // Waits for the session's seats and all that it has answered, unless it is ephemeral.
  void HoldReplyUntilDurable(Outbox& caller) const;

  // Has `request` run between two ticks, unless `caller` has gone by then. What it throws ends that call.
  // Without a caller it always runs, and must not throw.
  using Request = std::function<void(Runner&)>;
  void Post(OutboxPtr caller, Request request, Preemption preemption = Preemption::kNone);
  void Read(OutboxPtr caller, Request request) {
    Post(std::move(caller), std::move(request), Preemption::kSuspend);
  }
  // For a worker: posts without a caller and, unless another worker has the session, runs its slice at once.
  void PostAndRun(Request request);
  // Posts a batch. The session goes on ticking while any shapes for it are built.
  void Apply(const BatchPtr& batch, const OutboxPtr& caller);
  // Posts a step, whose commands get their shapes likewise.
  void Step(const StepOrderPtr& order, const OutboxPtr& caller);
  // Wakes the session whenever `caller` has room for more, or has gone.
  void WakeOnRoom(Outbox& caller);
  void Wake();
  // Postpones the session's expiry, as every request does.
  void MarkUsed() { used_ = true; }
  // Stops even in the middle of a tick, ends every call with `status`, frees the world, and calls `done`.
  void Close(Status status, std::function<void()> done);
  // Like Close, but first takes a checkpoint of the last whole tick.
  void Retire(const Status& status, const std::function<void()>& done);

  [[nodiscard]] v1::SessionInfo Info() const;
  [[nodiscard]] bool is_closed() const { return closed_; }
  // It is neither paused nor stalled, though it may be waiting for players.
  [[nodiscard]] bool is_live() const { return live_; }
  [[nodiscard]] const Creation& creation() const { return creation_; }
  [[nodiscard]] const Scene& scene() const { return scene_; }
  [[nodiscard]] Roster& roster() { return *roster_; }

 private:
  struct Mail {
    OutboxPtr caller;
    Request request;
    Preemption preemption = Preemption::kNone;
  };

  // Returns the shapes that must be built before it runs again, if any.
  using Submission = std::function<std::vector<ShapeOrder>(Runner&)>;

  void PostWithShapes(const BatchPtr& batch, const OutboxPtr& caller, Preemption preemption,
                      const Submission& submit);
  void Deposit(Mail mail);
  // Returns whether the caller must see to it that a slice runs.
  [[nodiscard]] bool Activate();
  void RunSlice();
  bool Advance(const ShouldYield& should_yield);
  void ContinueWork(const ShouldYield& should_yield);
  [[nodiscard]] bool MustCancelTick() const;
  void CancelTick();
  void ServeReads();
  void ServeNext();
  void StartWaiting(const Mail& mail);
  void ReturnInbox();
  [[nodiscard]] std::optional<TimePoint> ExpireIfIdle();
  void QueueSlice();
  bool TryToSleep();
  void WakeAt(TimePoint time);
  void ShutDown();
  std::function<void()> Waker();

  const SessionContext context_;
  Creation creation_;  // Constant once the constructor has returned.
  const Scene scene_;
  const std::shared_ptr<Roster> roster_;
  const std::function<void(Session&)> expire_;
  JournalPtr journal_;
  std::atomic<bool> used_ = true;
  std::atomic<bool> live_ = false;  // Its ticks have deadlines.

  mutable std::mutex mutex_;  // Guards this group.
  v1::SessionInfo info_;
  std::deque<Mail> mailbox_;
  // When the first mail of each kind has waited long enough. A tick's threads read them without the lock.
  std::atomic<TimePoint> read_at_ = TimePoint::max();
  std::atomic<TimePoint> cancel_at_ = TimePoint::max();
  std::function<void()> close_retired_;  // Set once it is to retire.
  bool active_ = false;                  // A slice is running, or waiting in the pool.
  bool woken_ = false;                   // Something has happened since the mail was last taken.
  std::atomic<bool> closed_ = false;
  Status closing_status_;
  std::function<void()> on_closed_;

  // Only the running slice touches these.
  std::unique_ptr<Runner> runner_;
  std::deque<Mail> inbox_;
  bool mail_taken_ = false;
  TimePoint alarm_;
  TimePoint idle_since_;
};

}  // namespace carom::server
