// Where the work of sessions runs: on two thread pools, and at the times of a clock.
#pragma once

#include <oneapi/tbb/global_control.h>

#include <cstddef>
#include <memory>
#include <utility>

#include "server/runtime/clock.h"
#include "server/runtime/worker_pool.h"

namespace carom::server {

// Every member is safe on any thread.
struct Executors {
  explicit Executors(std::size_t threads, std::shared_ptr<Clock> time = MakeSystemClock())
      : parallelism(tbb::global_control::max_allowed_parallelism, threads),
        clock(std::move(time)),
        workers(threads, Urgency::kUrgent),
        loaders(threads) {}
  ~Executors() { Stop(); }

  // Waits for the jobs that have begun. The pools and the clock post to each other, so all
  // stop before any is destroyed.
  void Stop() {
    clock->Stop();
    loaders.Stop();
    workers.Stop();
  }

  tbb::global_control parallelism;
  const std::shared_ptr<Clock> clock;
  WorkerPool workers;  // Runs the sessions.
  WorkerPool loaders;  // Reads large requests, builds shapes and loads scenes.
};

}  // namespace carom::server
