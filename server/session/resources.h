// What all sessions share.
#pragma once

#include <oneapi/tbb/global_control.h>

#include <cstddef>

#include "server/session/budget.h"
#include "server/session/mesh_library.h"
#include "server/session/metrics.h"
#include "server/session/timers.h"
#include "server/session/worker_pool.h"

namespace carom::session {

struct Capacity {
  std::size_t threads = 1;
  std::size_t memory_bytes = std::size_t{1} << 30;
};

// Every member is safe on any thread.
struct Resources {
  explicit Resources(const Capacity& capacity)
      : parallelism(tbb::global_control::max_allowed_parallelism, capacity.threads),
        held("sessions and meshes", capacity.memory_bytes / 4 * 3),
        transit("requests and replies", capacity.memory_bytes / 4),
        meshes(held),
        workers(capacity.threads),
        loaders(capacity.threads) {}

  ~Resources() { Stop(); }

  // Waits for the jobs that have begun. The three post to each other, so all stop before any is destroyed.
  void Stop() {
    timers.Stop();
    loaders.Stop();
    workers.Stop();
  }

  tbb::global_control parallelism;
  // Two budgets, so that full sessions leave room to read them, and stalled readers leave room to create.
  Budget held;
  Budget transit;
  Metrics metrics;
  MeshLibrary meshes;
  Timers timers;
  WorkerPool workers;  // Runs the sessions.
  WorkerPool loaders;  // Reads large requests, builds shapes and loads scenes.
};

}  // namespace carom::session
