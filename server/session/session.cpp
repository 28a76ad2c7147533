#include "server/session/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/core/validation/limits.h"
#include "server/persistence/encoding.h"
#include "server/runtime/random.h"

namespace carom::server {
namespace {

// How long a session keeps a worker that another is waiting for.
constexpr std::chrono::milliseconds kSlice{2};
// The slice of a paused session while a running one waits for a worker.
constexpr std::chrono::microseconds kSliceBeforeLive{250};
// With nobody waiting, a session still yields this often, to report how a long tick is going.
constexpr std::chrono::milliseconds kLongestSlice{100};
// A request that may preempt a tick first waits this long, since letting the tick finish is cheaper.
constexpr std::chrono::milliseconds kPreemptionDelay{100};
// Timers are never cancelled, so none may stay for long.
constexpr std::chrono::seconds kLongestSleep{1};

stored::Head HeadOf(const Creation& creation) {
  stored::Head head;
  *head.mutable_creation() = Stored(creation.key);
  head.set_idle_timeout(creation.idle_timeout.count());
  head.set_founder(creation.founder);
  head.set_overlapping(creation.overlapping);
  return head;
}

MatchState MatchStateOf(const Creation& creation, const Game& game) {
  const bool is_match = creation.name.find(kMatchMark) != std::string::npos;
  return {.is_game = creation.paused && !game.seats().empty() && !is_match, .unlisted = creation.unlisted};
}

// A scene that comes from no other session begins a family of its own.
const Scene& WithFamily(Scene& scene) {
  if (scene.family == 0) scene.family = RandomNumber();
  return scene;
}

bool IsOverdue(const std::atomic<TimePoint>& deadline) {
  const TimePoint time = deadline.load(std::memory_order_relaxed);
  return time != TimePoint::max() && time <= SteadyClock::now();
}

// Only batches that make the tick pointless may cancel it, or a stream of commands could stop the clock.
Preemption PreemptionOf(const Batch& batch) {
  const auto cancels = [](const v1::Command& command) {
    return command.has_reset() || command.set_clock().paused();
  };
  return !batch.at_tick && std::any_of(batch.commands.begin(), batch.commands.end(), cancels)
             ? Preemption::kCancel
             : Preemption::kNone;
}

}  // namespace

Session::Session(Creation creation, SessionSource source, const SessionContext& context,
                 std::function<void(Session&)> expire)
    : context_(context),
      creation_(std::move(creation)),
      scene_(WithFamily(source.scene)),
      roster_(std::make_shared<Roster>(creation_.name, scene_.game, MatchStateOf(creation_, *scene_.game))),
      expire_(std::move(expire)) {
  const auto keep_info = [this](const v1::SessionInfo& info) {
    const std::lock_guard lock(mutex_);
    info_ = info;
    live_ = !info.paused();
  };
  runner_ = std::make_unique<Runner>(creation_.name, std::move(source), creation_.paused, roster_, context,
                                     keep_info);
  // A checkpoint that holds more than the scene brings the number with it.
  creation_.overlapping = std::max(creation_.overlapping, runner_->state().simulation.born_overlapping());
}

void Session::StoreNew(JournalPtr journal) {
  journal_ = std::move(journal);
  runner_->checkpointer().OpenNew(journal_, HeadOf(creation_));
}

ReplayReport Session::ReplayHistory(const History& history, Replay::ShouldStop should_stop) {
  return Replay(*runner_, std::move(should_stop)).Run(history);
}

void Session::StoreRecovered(JournalPtr journal, bool has_diverged) {
  journal_ = std::move(journal);
  runner_->checkpointer().OpenRecovered(journal_, HeadOf(creation_), has_diverged);
}

void Session::RequireStore() const {
  if (journal_) journal_->RequireWorking();
}

void Session::HoldReplyUntilDurable(Outbox& caller) const {
  if (journal_) journal_->HoldReplyUntilDurable(caller);
}

void Session::Post(OutboxPtr caller, Request request, Preemption preemption) {
  Deposit({std::move(caller), std::move(request), preemption});
  Wake();
}

void Session::PostAndRun(Request request) {
  Deposit({nullptr, std::move(request)});
  if (Activate()) RunSlice();
}

void Session::Deposit(Mail mail) {
  const std::lock_guard lock(mutex_);
  if (closed_) throw StatusError(closing_status_);
  // A mailbox that has filled during a long tick must still take what would end it.
  if (mailbox_.size() >= (mail.preemption == Preemption::kNone ? 1 : 2) * kMaxWaitingRequests) {
    throw StatusError(Code::kResourceExhausted, fmt::format("session {} has its limit of {} waiting requests",
                                                            Quote(info_.name()), kMaxWaitingRequests));
  }
  StartWaiting(mail);
  mailbox_.push_back(std::move(mail));
  MarkUsed();
}

// Under the lock.
void Session::StartWaiting(const Mail& mail) {
  if (mail.preemption == Preemption::kNone) return;
  std::atomic<TimePoint>& deadline = mail.preemption == Preemption::kSuspend ? read_at_ : cancel_at_;
  deadline = std::min(deadline.load(), SteadyClock::now() + kPreemptionDelay);
}

void Session::ReturnInbox() {
  if (inbox_.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const Mail& mail : inbox_) StartWaiting(mail);
  mailbox_.insert(mailbox_.begin(), std::move_iterator(inbox_.begin()), std::move_iterator(inbox_.end()));
  inbox_.clear();
  woken_ = true;
}

void Session::Apply(const BatchPtr& batch, const OutboxPtr& caller) {
  PostWithShapes(batch, caller, PreemptionOf(*batch),
                 [batch, caller](Runner& runner) { return runner.batches().Submit(batch, caller); });
}

void Session::Step(const StepOrderPtr& order, const OutboxPtr& caller) {
  WakeOnRoom(*caller);
  PostWithShapes(order->commands, caller, Preemption::kNone,
                 [order, caller](Runner& runner) { return runner.QueueStepCall(order, caller); });
}

void Session::PostWithShapes(const BatchPtr& batch, const OutboxPtr& caller, Preemption preemption,
                             const Submission& submit) {
  Request request = [this, batch, caller, preemption, submit](Runner& runner) {
    std::vector<ShapeOrder> missing = submit(runner);
    if (missing.empty()) return;
    context_.executors.loaders.Post(
        [self = shared_from_this(), batch, caller, preemption, submit, orders = std::move(missing)] {
          if (!caller->is_open()) return;
          caller->Guard([&] {
            batch->shapes = BuildShapes(orders, self->context_.memory.held);
            self->PostWithShapes(batch, caller, preemption, submit);
          });
        });
  };
  Post(caller, std::move(request), preemption);
}

void Session::WakeOnRoom(Outbox& caller) { caller.OnRoom(Waker()); }

void Session::Wake() {
  if (Activate()) QueueSlice();
}

bool Session::Activate() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  return !std::exchange(active_, true);
}

void Session::Close(Status status, std::function<void()> done) {
  {
    const std::lock_guard lock(mutex_);
    closing_status_ = std::move(status);
    if (done) on_closed_ = std::move(done);
    closed_ = true;
  }
  Wake();
}

void Session::Retire(const Status& status, const std::function<void()>& done) try {
  const auto close = [this, status, done] { Close(status, done); };
  {
    const std::lock_guard lock(mutex_);
    close_retired_ = close;
  }
  Request request = [close](Runner& runner) {
    runner.checkpointer().PrepareToStop();
    close();
  };
  Post(nullptr, std::move(request), Preemption::kCancel);
} catch (const StatusError&) {
  Close(status, done);
}

v1::SessionInfo Session::Info() const {
  std::unique_lock lock(mutex_);
  v1::SessionInfo info = info_;
  lock.unlock();
  info.mutable_labels()->insert(scene_.labels.begin(), scene_.labels.end());
  const Headcount count = roster_->count();
  info.set_seats_taken(count.players);
  info.set_spectator_count(count.spectators);
  return info;
}

void Session::QueueSlice() {
  context_.executors.workers.Post([self = shared_from_this()] { self->RunSlice(); },
                                  live_ ? Urgency::kUrgent : Urgency::kNormal);
}

void Session::RunSlice() {
  const TimePoint start = SteadyClock::now();
  const ShouldYield should_yield = [this, start] {
    const SteadyClock::duration spent = SteadyClock::now() - start;
    if (!live_ && spent > kSliceBeforeLive && context_.executors.workers.has_urgent_jobs()) return true;
    return closed_ || spent > (context_.executors.workers.has_waiting_jobs() ? kSlice : kLongestSlice);
  };
  do {
    if (!Advance(should_yield) && TryToSleep()) return;
  } while (!should_yield());
  QueueSlice();
}

// Does one thing, or returns false if there is none. The mail is taken once between two ticks, so that a
// flood of requests cannot stop the clock.
bool Session::Advance(const ShouldYield& should_yield) try {
  if (closed_) {
    ShutDown();
    return false;
  }
  if (runner_->is_busy()) {
    ContinueWork(should_yield);
    return true;
  }
  runner_->state().rest.CatchUp();
  runner_->checkpointer().Commit();
  if (!std::exchange(mail_taken_, true)) {
    const std::lock_guard lock(mutex_);
    inbox_.swap(mailbox_);
    read_at_ = cancel_at_ = TimePoint::max();
    woken_ = closed_;
  }
  if (!inbox_.empty()) {
    ServeNext();
    // A StepMany task takes ticks, which the rest of the mail need not wait for.
    if (runner_->state().step_many) ReturnInbox();
    return true;
  }
  mail_taken_ = false;
  if (runner_->BeginWork()) {
    std::ignore = ExpireIfIdle();
    return true;
  }
  const std::optional<TimePoint> next_work = runner_->PrepareToSleep();
  if (const std::optional<TimePoint> time = Earlier(next_work, ExpireIfIdle())) WakeAt(*time);
  return false;
} catch (const std::exception& error) {
  // The world may be half changed, so this session ends; the others go on.
  Close(StatusOf(error), nullptr);
  return true;
}

void Session::ContinueWork(const ShouldYield& should_yield) try {
  if (runner_->can_interrupt_tick() && IsOverdue(read_at_)) ServeReads();
  if (runner_->can_interrupt_tick() && MustCancelTick()) return CancelTick();
  runner_->Continue(should_yield, [this] { return MustCancelTick(); });
} catch (const TickCancelled&) {
  CancelTick();
}

bool Session::MustCancelTick() const { return closed_ || IsOverdue(cancel_at_); }

void Session::CancelTick() {
  std::unique_lock lock(mutex_);
  const std::function<void()> close = close_retired_;
  lock.unlock();
  // The store then has nothing of the StepMany task, and its caller can repeat it whole on the next server.
  if (close && runner_->state().step_many) close();
  if (!closed_) runner_->CancelTick();
}

void Session::ServeReads() {
  std::unique_lock lock(mutex_);
  read_at_ = TimePoint::max();
  const auto reads = std::ranges::stable_partition(
      mailbox_, [](const Mail& mail) { return mail.preemption != Preemption::kSuspend; });
  inbox_.assign(std::move_iterator(reads.begin()), std::move_iterator(reads.end()));
  mailbox_.erase(reads.begin(), reads.end());
  lock.unlock();
  runner_->SuspendTick([&] {
    while (!inbox_.empty() && !MustCancelTick()) ServeNext();
  });
  ReturnInbox();
}

void Session::ServeNext() {
  const Mail mail = std::move(inbox_.front());
  inbox_.pop_front();
  if (!mail.caller) {
    mail.request(*runner_);
  } else if (mail.caller->is_open()) {
    mail.caller->Guard([&] { mail.request(*runner_); });
  }
}

// Returns when to look again.
std::optional<TimePoint> Session::ExpireIfIdle() {
  if (creation_.idle_timeout == Seconds(0)) return std::nullopt;
  const TimePoint now = context_.executors.clock->Now();
  const bool in_use = runner_->is_in_use();
  // Whatever ends a use wakes the session, and the idle time counts from then.
  if (used_.exchange(in_use) || in_use) idle_since_ = now;
  if (in_use) return std::nullopt;
  const TimePoint end = After(idle_since_, creation_.idle_timeout);
  if (now < end) return end;
  expire_(*this);
  return std::nullopt;
}

bool Session::TryToSleep() {
  const std::lock_guard lock(mutex_);
  active_ = woken_;
  return !active_;
}

void Session::WakeAt(TimePoint time) {
  const TimePoint now = context_.executors.clock->Now();
  time = std::min(time, now + kLongestSleep);
  if (now < alarm_ && alarm_ <= time) return;
  alarm_ = time;
  context_.executors.clock->CallAt(time, Waker());
}

void Session::ShutDown() {
  std::unique_lock lock(mutex_);
  const Status status = closing_status_;
  const std::function<void()> done = std::exchange(on_closed_, nullptr);
  inbox_.insert(inbox_.end(), std::move_iterator(mailbox_.begin()), std::move_iterator(mailbox_.end()));
  mailbox_.clear();
  const LongWork long_work(info_.particle_count());
  woken_ = false;
  lock.unlock();

  for (const Mail& mail : std::exchange(inbox_, {})) {
    if (mail.caller) mail.caller->Close(status);
  }
  if (const std::unique_ptr<Runner> runner = std::move(runner_)) runner->Abandon(status);
  if (done) done();
}

std::function<void()> Session::Waker() {
  return [weak = weak_from_this()] {
    if (const std::shared_ptr<Session> self = weak.lock()) self->Wake();
  };
}

}  // namespace carom::server
