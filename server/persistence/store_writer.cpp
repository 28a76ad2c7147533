#include "server/persistence/store_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "server/persistence/fencing_token.h"
#include "server/runtime/log.h"
#include "server/store/directory.h"

namespace carom::server {
namespace {

// What nobody waits for is written within this, which leaves the commit 50 ms of the 250 that are promised.
constexpr std::chrono::milliseconds kLongestDelay{200};
constexpr std::chrono::milliseconds kRetryInterval{500};
// A disk that hangs is a failing one too. Until then, journals gather in memory.
constexpr std::chrono::seconds kLongestWrite{10};
// Of checkpoints in one commit. More delays the commands that share it, and less takes more syncs.
constexpr std::int64_t kCheckpointBytesPerCommit = std::int64_t{2} << 20;

Status UnknownBecauseOf(const std::string& cause) {
  return {Code::kUnknown, fmt::format("the outcome is unknown, because the store cannot be written: {}; a "
                                      "request that has a request_id is safe to repeat",
                                      cause)};
}

void NotifyWaiters(const std::vector<StoreWriter::Done>& waiters, const Status& status) {
  for (const StoreWriter::Done& done : waiters) done(status);
}

}  // namespace

StoreWriter::StoreWriter(std::unique_ptr<store::Store> store, MeshLibrary& meshes, Executors& executors,
                         Metrics& metrics, Listener listener)
    : meshes_(meshes),
      executors_(executors),
      metrics_(metrics),
      store_(std::move(store)),
      listener_(std::move(listener)),
      scratch_("checkpoints", std::numeric_limits<std::size_t>::max() / 4),
      thread_([this] { Run(); }) {
  Watch();
}

void StoreWriter::RequireWorking() const {
  if (!failing_) return;
  const std::lock_guard lock(mutex_);
  throw StatusError(Code::kUnavailable,
                    fmt::format("the store cannot be written: {}; nothing was done", cause_));
}

Status StoreWriter::UnknownOutcome(const Journal& journal) const {
  const std::lock_guard lock(mutex_);
  return UnknownBecauseOf(journal.damaged_ ? journal.damage_ : cause_);
}

void StoreWriter::Queue(const JournalPtr& journal, Urgency urgency) {
  const std::lock_guard lock(mutex_);
  QueueLocked(journal, urgency);
}

void StoreWriter::QueueLocked(const JournalPtr& journal, Urgency urgency) {
  if (journal->ended_ || stopped_) return;
  if (!journal->queued_.exchange(true)) queue_.push_back(journal);
  const TimePoint due = urgency == Urgency::kUrgent ? TimePoint::min() : SteadyClock::now() + kLongestDelay;
  if (due >= due_) return;
  due_ = due;
  alarm_.notify_one();
}

void StoreWriter::Prepare(const JournalPtr& journal, const CheckpointPtr& checkpoint) {
  executors_.loaders.Post(
      [this, journal, checkpoint] {
        checkpoint->Prepare(meshes_, scratch_);
        Queue(journal, Urgency::kUrgent);
      },
      Urgency::kUrgent);
}

void StoreWriter::Await(const JournalPtr& journal, Done done) {
  const Journal::Mark mark = journal->mark();
  std::unique_lock lock(mutex_);
  const bool is_durable = mark <= journal->durable_;
  const bool is_lost = journal->ended_;
  if (!is_durable && !is_lost && !failing_) {
    waiters_.push_back({journal, mark, std::move(done)});
    return QueueLocked(journal, Urgency::kUrgent);
  }
  lock.unlock();
  if (is_durable) return done({});
  if (!is_lost || journal->damaged_) return done(UnknownOutcome(*journal));
  done(store_->directory() == nullptr
           ? Status{Code::kNotFound, "the session ended during the call"}
           : Status{Code::kUnknown, "the outcome is unknown: the session ended or moved during the call"});
}

void StoreWriter::Remove(const store::Claim& claim, const JournalPtr& journal, Done done) {
  const std::lock_guard lock(mutex_);
  removals_.push_back({claim, journal});
  if (done) removals_.back().waiters.push_back(std::move(done));
  due_ = TimePoint::min();
  alarm_.notify_one();
}

void StoreWriter::Forget(const JournalPtr& journal) {
  const std::lock_guard lock(mutex_);
  forgotten_.push_back(journal);
  due_ = TimePoint::min();
  alarm_.notify_one();
}

bool StoreWriter::IsRemoving(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(removals_, [&](const Removal& removal) { return removal.claim.name == name; });
}

bool StoreWriter::HasAllOf(const Journal& journal) const {
  // In this order, since a checkpoint that has ended is then in a write or beyond.
  if (journal.is_checkpointing() || journal.in_write_) return false;
  const Journal::Mark mark = journal.mark();
  const std::lock_guard lock(mutex_);
  return mark <= journal.durable_;
}

bool StoreWriter::HoldForRemoval(const std::string& name, Outbox& caller) {
  const std::lock_guard lock(mutex_);
  const auto is_named = [&](const Removal& removal) { return removal.claim.name == name; };
  const auto removal = std::find_if(removals_.rbegin(), removals_.rend(), is_named);
  if (removal != removals_.rend()) removal->waiters.push_back(HoldUntilDone(caller));
  return removal != removals_.rend();
}

bool StoreWriter::Drain(Seconds timeout, const std::function<void()>& meanwhile) {
  constexpr std::chrono::milliseconds kPollInterval{2};
  constexpr int kMostFailures = 4;
  const TimePoint end = After(SteadyClock::now(), timeout);
  const prometheus::Counter& failures = metrics_.store_failures;
  const double last_failure = failures.Value() + kMostFailures;
  for (; SteadyClock::now() < end && failures.Value() < last_failure;
       std::this_thread::sleep_for(kPollInterval)) {
    meanwhile();
    // Read first: once a checkpoint has let go of its copy, its last part is in a write.
    const bool is_checkpointing = scratch_.used() > 0;
    const std::lock_guard lock(mutex_);
    if (!is_checkpointing && !has_work() && !writing_since_) return true;
    due_ = TimePoint::min();
    retry_at_ = std::min(retry_at_, SteadyClock::now() + kRetryInterval / 5);
    alarm_.notify_one();
  }
  return false;
}

void StoreWriter::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    alarm_.notify_one();
  }
  if (!thread_.joinable()) return;
  thread_.join();
  store_->PrepareForExit();
}

void StoreWriter::Run() {
  while (WaitForWork()) {
    try {
      Collect();
      DropForgotten();
      WriteRemovals();
      WriteChanges();
      Succeed();
    } catch (const std::exception& error) {
      metrics_.store_failures.Increment();
      Fail(error.what());
    }
  }
}

bool StoreWriter::WaitForWork() {
  std::unique_lock lock(mutex_);
  writing_since_.reset();
  while (!stopped_) {
    if (!has_work()) due_ = TimePoint::max();
    const TimePoint due = retrying_ ? retry_at_ : due_;
    if (due == TimePoint::max()) {
      alarm_.wait(lock);
    } else if (due > SteadyClock::now()) {
      alarm_.wait_until(lock, due);
    } else {
      writing_since_ = SteadyClock::now();
      return true;
    }
  }
  return false;
}

// Runs before WriteRemovals reads its list, so a session is written only once its namesake is removed.
void StoreWriter::Collect() {
  if (!changes_.empty()) return;
  std::unique_lock lock(mutex_);
  due_ = TimePoint::max();
  std::vector<JournalPtr> journals = std::exchange(queue_, {});
  std::erase_if(journals, [](const JournalPtr& journal) { return journal->ended_; });
  for (const JournalPtr& journal : journals) journal->queued_ = false;
  lock.unlock();

  std::int64_t room = kCheckpointBytesPerCommit;
  std::vector<JournalPtr> served;
  for (const JournalPtr& journal : journals) {
    try {
      store::Change change;
      journal->in_write_ = true;
      const bool has_more = journal->Collect(change, room);
      // Those that got no room go first next time, so a large checkpoint does not hold up a new session.
      if (has_more && change.parts.empty()) Queue(journal, Urgency::kUrgent);
      if (has_more && !change.parts.empty()) served.push_back(journal);
      journal->in_write_ = !change.rows.empty() || !change.parts.empty();
      if (!journal->in_write_) continue;
      changes_.push_back(std::move(change));
      writers_.push_back(journal);
    } catch (const std::exception& error) {
      Lose(journal, StatusOf(error));
    }
  }
  for (const JournalPtr& journal : served) Queue(journal, Urgency::kUrgent);
}

void StoreWriter::DropForgotten() {
  std::unique_lock lock(mutex_);
  const std::vector<JournalPtr> journals = std::exchange(forgotten_, {});
  lock.unlock();
  for (const JournalPtr& journal : journals) Lose(journal, TakenOverStatus());
}

void StoreWriter::WriteRemovals() {
  std::vector<store::Claim> claims;
  std::unique_lock lock(mutex_);
  claims.reserve(removals_.size());
  for (const Removal& removal : removals_) claims.push_back(removal.claim);
  lock.unlock();
  if (claims.empty()) return;

  Status status;
  try {
    store_->Remove(claims);
  } catch (const store::Damage& damage) {
    status = {Code::kDataLoss, fmt::format("the store is too damaged to let go of it: {}", damage.what())};
  }
  // A shared store skips the claim of a server that it has evicted, and the name then has another term.
  std::set<std::pair<std::string, std::uint64_t>> held;
  store::Directory* directory = store_->directory();
  for (const store::Claim& claim : directory == nullptr ? claims : directory->Holdings())
    held.emplace(claim.name, claim.term);
  const Status doubt{Code::kUnknown, "the outcome is unknown: " + TakenOverStatus().message};

  lock.lock();
  const auto end = removals_.begin() + std::ssize(claims);
  const std::vector<Removal> done(std::move_iterator(removals_.begin()), std::move_iterator(end));
  removals_.erase(removals_.begin(), end);
  lock.unlock();
  for (const Removal& removal : done) {
    const Status& outcome = held.contains({removal.claim.name, removal.claim.term}) ? status : doubt;
    if (removal.journal) Finish(removal.journal, outcome);
    NotifyWaiters(removal.waiters, outcome);
  }
}

void StoreWriter::WriteChanges() {
  if (changes_.empty()) return;
  const TimePoint start = SteadyClock::now();
  std::vector<std::int64_t> stale;
  try {
    stale = store_->Write(changes_);
  } catch (const store::Damage&) {
    WriteAroundDamage();
    stale = store_->Write(changes_);
  }
  metrics_.store_commit_seconds.Observe(Seconds(SteadyClock::now() - start).count());
  for (const JournalPtr& journal : std::vector(writers_)) {
    if (std::ranges::find(stale, journal->claim().id) == stale.end()) continue;
    Lose(journal, TakenOverStatus());
  }
  for (const store::Change& change : changes_) {
    if (!change.parts.empty() && change.parts.back().is_last) metrics_.store_checkpoints.Increment();
  }
  changes_.clear();
}

// A session whose own data is in the way stalls alone. It stays in memory, from where it can still be saved.
void StoreWriter::WriteAroundDamage() {
  for (std::size_t i = changes_.size(); i-- > 0;) {
    try {
      std::ignore = store_->Write({&changes_[i], 1});
    } catch (const store::Damage& damage) {
      const JournalPtr journal = writers_[i];
      journal->damage_ = damage.what();
      journal->damaged_ = true;
      metrics_.store_failures.Increment();
      Log(Level::kError, "session damaged", {{"session", journal->claim().name}, {"error", damage.what()}});
      Finish(journal, UnknownBecauseOf(damage.what()));
    }
  }
  listener_.failing_changed();
}

// Nothing more of the journal is written.
void StoreWriter::Finish(const JournalPtr& journal, const Status& status) {
  if (const auto writer = std::ranges::find(writers_, journal); writer != writers_.end()) {
    changes_.erase(changes_.begin() + (writer - writers_.begin()));
    writers_.erase(writer);
  }
  journal->Close();
  std::unique_lock lock(mutex_);
  journal->ended_ = true;
  const std::vector<Done> waiters =
      TakeWaiters([&](const Waiter& waiter) { return waiter.journal == journal; });
  lock.unlock();
  NotifyWaiters(waiters, status);
}

void StoreWriter::Lose(const JournalPtr& journal, const Status& status) {
  Finish(journal, {Code::kUnknown, "the outcome is unknown: " + status.message});
  listener_.session_lost(journal->claim(), status);
}

void StoreWriter::Succeed() {
  std::unique_lock lock(mutex_);
  const std::vector<JournalPtr> written = std::exchange(writers_, {});
  for (const JournalPtr& journal : written) {
    journal->durable_ = journal->collected();
    journal->in_write_ = false;
  }
  const std::vector<Done> waiters =
      TakeWaiters([](const Waiter& waiter) { return waiter.mark <= waiter.journal->durable_; });
  retrying_ = false;
  writing_since_ = SteadyClock::now();
  const bool was_failing = failing_.exchange(false);
  lock.unlock();
  NotifyWaiters(waiters, {});
  if (!was_failing) return;
  Log(Level::kInfo, "store working");
  listener_.failing_changed();
}

void StoreWriter::Fail(const std::string& cause) {
  std::unique_lock lock(mutex_);
  cause_ = cause;
  retrying_ = true;
  retry_at_ = SteadyClock::now() + kRetryInterval;
  const bool was_failing = failing_.exchange(true);
  std::vector<Done> waiters = TakeWaiters([](const Waiter&) { return true; });
  for (Removal& removal : removals_) {
    for (Done& done : std::exchange(removal.waiters, {})) waiters.push_back(std::move(done));
  }
  lock.unlock();
  if (!was_failing) {
    Log(Level::kError, "store failing", {{"error", cause}});
    listener_.failing_changed();
  }
  NotifyWaiters(waiters, UnknownBecauseOf(cause));
}

void StoreWriter::Watch() {
  std::unique_lock lock(mutex_);
  const bool hangs = writing_since_ && SteadyClock::now() - *writing_since_ > kLongestWrite;
  lock.unlock();
  if (hangs) Fail(fmt::format("a write has not ended after {} s", kLongestWrite.count()));
  executors_.clock->CallAfter(std::chrono::seconds(1), [this] { Watch(); });
}

std::vector<StoreWriter::Done> StoreWriter::TakeWaiters(const std::function<bool(const Waiter&)>& is_due) {
  std::vector<Done> due;
  std::erase_if(waiters_, [&](Waiter& waiter) {
    if (!is_due(waiter)) return false;
    due.push_back(std::move(waiter.done));
    return true;
  });
  return due;
}

}  // namespace carom::server
