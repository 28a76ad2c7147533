// Threads that take jobs in turn.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "server/core/base/long_work.h"
#include "server/runtime/clock.h"

namespace carom::server {

enum class Urgency { kNormal, kUrgent };

// Runs `width` jobs at once, each in a oneTBB arena of that many threads. They go in their order, but urgent
// ones first, as long as that leaves the others a turn every few milliseconds. Safe on any thread. Jobs must
// not throw. While a job is in LongWork, a spare thread takes its place, so the jobs behind it do not wait.
class WorkerPool final : LongWork::Listener {
 public:
  // Urgent threads get the processor sooner when it is busy.
  explicit WorkerPool(std::size_t width, Urgency threads = Urgency::kNormal);
  ~WorkerPool() { Stop(); }

  void Post(std::function<void()> job, Urgency urgency = Urgency::kNormal);
  [[nodiscard]] std::size_t width() const { return width_; }
  // A job that can stop and post itself again should do so while this holds.
  [[nodiscard]] bool has_waiting_jobs() const { return waiting_ > 0; }
  [[nodiscard]] bool has_urgent_jobs() const { return urgent_waiting_ > 0; }
  [[nodiscard]] std::uint64_t jobs_posted() const { return posted_; }
  [[nodiscard]] std::uint64_t jobs_finished() const { return finished_; }
  // Waits for the jobs that have begun, and drops all others.
  void Stop();

 private:
  void BeginLongWork() override;
  void EndLongWork() override;
  void Work();
  // Wakes a thread if there is a job for one, and unlocks.
  void WakeOne(std::unique_lock<std::mutex>& lock);

  std::size_t width_;
  std::mutex mutex_;
  // One for each thread. The last to fall idle is woken first, since its caches are warm.
  std::deque<std::condition_variable> alarms_;
  std::vector<std::condition_variable*> idle_;
  std::deque<std::function<void()>> jobs_;
  std::deque<std::function<void()>> urgent_jobs_;
  std::atomic<std::size_t> waiting_ = 0;  // Of both kinds.
  std::atomic<std::size_t> urgent_waiting_ = 0;
  std::atomic<std::uint64_t> posted_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
  TimePoint normal_turn_;    // When a normal job last began or ended.
  std::size_t running_ = 0;  // Not counting jobs in long work.
  bool stopped_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace carom::server
