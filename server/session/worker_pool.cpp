#include "server/session/worker_pool.h"

#include <oneapi/tbb/task_arena.h>

#include <utility>

namespace carom::session {
namespace {

// With more long work than this at once, the rest of it takes up the pool's width.
constexpr std::size_t kSpareThreads = 8;

// The pool in which this thread holds a place.
thread_local WorkerPool* current_pool = nullptr;

}  // namespace

WorkerPool::WorkerPool(std::size_t width) : width_(width) {
  for (std::size_t i = 0; i < width + kSpareThreads; ++i) {
    // An arena each, so that a thread which waits for its own tasks never picks up another job's.
    threads_.emplace_back([this] { tbb::task_arena(static_cast<int>(width_)).execute([this] { Work(); }); });
  }
}

void WorkerPool::Post(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  if (stopped_) return;
  jobs_.push_back(std::move(job));
  ++waiting_;
  if (running_ >= width_) return;
  lock.unlock();
  changed_.notify_one();
}

void WorkerPool::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  const auto dropped = std::exchange(jobs_, {});
  lock.unlock();
  changed_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void WorkerPool::Work() {
  current_pool = this;
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return stopped_ || (!jobs_.empty() && running_ < width_); });
    if (stopped_) return;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    --waiting_;
    ++running_;
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    --running_;
  }
}

LongWork::LongWork(std::size_t items) {
  if (items < kLeastItems || current_pool == nullptr) return;
  pool_ = std::exchange(current_pool, nullptr);
  const std::lock_guard lock(pool_->mutex_);
  --pool_->running_;
  if (!pool_->jobs_.empty()) pool_->changed_.notify_one();
}

LongWork::~LongWork() {
  if (pool_ == nullptr) return;
  current_pool = pool_;
  const std::lock_guard lock(pool_->mutex_);
  ++pool_->running_;
}

}  // namespace carom::session
