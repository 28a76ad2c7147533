#include "server/runtime/worker_pool.h"

#include <oneapi/tbb/task_arena.h>

#include <utility>

#include "server/runtime/time_slice.h"

namespace carom::server {
namespace {

// With more long work than this at once, the rest of it takes up the pool's width.
constexpr std::size_t kSpareThreads = 8;

// Urgent jobs keep the others waiting for no longer than this, and one more job.
constexpr std::chrono::milliseconds kLongestNeglect{4};

}  // namespace

WorkerPool::WorkerPool(std::size_t width, Urgency threads) : width_(width) {
  for (std::size_t i = 0; i < width + kSpareThreads; ++i) {
    // An arena each, so that a thread which waits for its own tasks never picks up another job's.
    threads_.emplace_back([this, threads] {
      if (threads == Urgency::kUrgent) ShortenTimeSlice();
      tbb::task_arena(static_cast<int>(width_)).execute([this] { Work(); });
    });
  }
  // Waits until each is in its arena. In a pool that stopped at once, a late thread could otherwise get the
  // memory of an early one's arena from oneTBB's own allocator, which ThreadSanitizer takes for a race.
  for (std::unique_lock lock(mutex_); alarms_.size() < threads_.size(); lock.lock()) {
    lock.unlock();
    std::this_thread::yield();
  }
}

void WorkerPool::Post(std::function<void()> job, Urgency urgency) {
  std::unique_lock lock(mutex_);
  if (stopped_) return;
  (urgency == Urgency::kUrgent ? urgent_jobs_ : jobs_).push_back(std::move(job));
  urgent_waiting_ = urgent_jobs_.size();
  ++waiting_;
  ++posted_;
  WakeOne(lock);
}

void WorkerPool::WakeOne(std::unique_lock<std::mutex>& lock) {
  if (waiting_ == 0 || running_ >= width_ || idle_.empty()) return lock.unlock();
  std::condition_variable* alarm = idle_.back();
  idle_.pop_back();
  lock.unlock();
  alarm->notify_one();
}

void WorkerPool::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  const auto dropped = std::exchange(jobs_, {});
  const auto dropped_urgent = std::exchange(urgent_jobs_, {});
  for (std::condition_variable& alarm : alarms_) alarm.notify_one();
  lock.unlock();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void WorkerPool::Work() {
  LongWork::listener = this;
  std::unique_lock lock(mutex_);
  std::condition_variable& alarm = alarms_.emplace_back();
  while (true) {
    while (!stopped_ && (waiting_ == 0 || running_ >= width_)) {
      idle_.push_back(&alarm);
      alarm.wait(lock);
      std::erase(idle_, &alarm);
    }
    if (stopped_) return;
    const bool normal =
        urgent_jobs_.empty() || (!jobs_.empty() && SteadyClock::now() - normal_turn_ > kLongestNeglect);
    auto& queue = normal ? jobs_ : urgent_jobs_;
    std::function<void()> job = std::move(queue.front());
    queue.pop_front();
    if (normal && !urgent_jobs_.empty()) normal_turn_ = SteadyClock::now();
    urgent_waiting_ = urgent_jobs_.size();
    --waiting_;
    ++running_;
    lock.unlock();
    job();
    job = nullptr;
    const TimePoint end = SteadyClock::now();
    lock.lock();
    if (normal) normal_turn_ = end;
    --running_;
    ++finished_;
  }
}

void WorkerPool::BeginLongWork() {
  std::unique_lock lock(mutex_);
  --running_;
  WakeOne(lock);
}

void WorkerPool::EndLongWork() {
  const std::lock_guard lock(mutex_);
  ++running_;
}

}  // namespace carom::server
