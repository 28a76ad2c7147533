// Owns the parts of one server, and wires them together. It serves no request itself: methods.cpp says which
// handler does.
#pragma once

#include <memory>
#include <vector>

#include "server/service/capacity.h"
#include "server/service/lobby_handler.h"
#include "server/service/meshes_handler.h"
#include "server/service/monitor.h"
#include "server/service/recovery.h"
#include "server/service/sessions_handler.h"
#include "server/service/shutdown.h"
#include "server/service/step_many_handler.h"
#include "server/service/streams_handler.h"
#include "server/service/verify_handler.h"
#include "server/service/viewer_page_handler.h"

namespace carom::server {

// Only code that wires parts together should take a Host. It must outlive the outboxes that its parts are
// given.
struct Host {
  // Begins to recover the store's sessions, unless servers share the store, or throws its Failure. Without a
  // store, every session is ephemeral.
  explicit Host(const Capacity& capacity, std::unique_ptr<store::Store> store = nullptr,
                std::shared_ptr<Clock> clock = MakeSystemClock());
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  const Quotas quotas;
  MemoryPools memory;
  Metrics metrics;
  Executors executors;
  const std::unique_ptr<StoreWriter> store_writer;  // Null without a store.

  SessionRegistry registry{store_writer.get(), executors.loaders, quotas.sessions};
  SessionFactory factory{registry, store_writer.get(), {memory, executors, metrics}};
  Recovery recovery{registry, factory, store_writer.get(), memory, executors};
  Matchmaker matchmaker{registry, factory, executors, quotas.places};
  MatchMerger merger{registry, executors};
  Shutdown shutdown{registry, store_writer.get()};
  Monitor monitor{registry, store_writer.get(), memory, metrics};

  SessionsHandler sessions{registry, factory, memory, executors};
  StepManyHandler step_many{registry, memory, executors.workers};
  VerifyHandler verify{registry, {memory, executors, metrics}};
  ViewerPageHandler viewer_page;
  StreamsHandler streams{registry, merger, *executors.clock};
  LobbyHandler lobby{registry, matchmaker, merger, memory};
  MeshesHandler meshes{memory, executors.loaders};

 private:
  Host(const Capacity& capacity, const std::vector<store::Claim>& orphans,
       std::unique_ptr<store::Store>&& store, std::shared_ptr<Clock> clock);
};

}  // namespace carom::server
