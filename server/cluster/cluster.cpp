#include "server/cluster/cluster.h"

#include <utility>

namespace carom::cluster {
namespace {

constexpr std::size_t kRoutingThreads = 2;

}  // namespace

Cluster::Cluster(server::Host& host, store::Store& store, std::vector<server::Method> methods)
    : certificate_(access::CertificateIn(store.directory()->AgreeOnSecret(access::MakeClusterSecret()))),
      names_(store, host.registry, host.recovery, host.shutdown),
      peers_(*store.directory(), certificate_),
      membership_(*store.directory(), names_, peers_, host.shutdown,
                  LoadMeter(host.executors.workers.width(), host.memory.held, names_, host.quotas.sessions),
                  host.metrics, *host.executors.clock,
                  [this](std::function<void()> job) { membership_pool_.Post(std::move(job)); }),
      membership_pool_(Membership::kMaxJobs, *host.executors.clock),
      lister_(peers_, *host.executors.clock),
      splitter_(peers_, membership_, *host.executors.clock),
      matchmaker_(peers_, names_, membership_, host.lobby, host.matchmaker, host.memory,
                  *host.executors.clock),
      merger_(peers_, membership_, host.merger, *host.executors.clock),
      fetcher_(peers_, membership_, host.memory),
      dispatch_pool_(kRoutingThreads, *host.executors.clock),
      fetch_pool_(kRoutingThreads, *host.executors.clock),
      routing_{host.registry,
               host.memory,
               host.executors.loaders,
               names_,
               peers_,
               membership_,
               lister_,
               splitter_,
               matchmaker_,
               fetcher_,
               dispatch_pool_,
               fetch_pool_,
               host.metrics.AddCounter("carom_cluster_forwarded_calls_total",
                                       "Calls passed on to another server.")},
      local_methods_(std::move(methods)) {
  host.factory.SetNameReserver(std::bind_front(&HeldNames::Reserve, &names_));
  for (server::Method& method : matchmaker_.MakePeerMethods({host.registry, host.memory.transit}))
    local_methods_.push_back(std::move(method));
  for (server::Method& method : merger_.MakePeerMethods({host.registry, host.memory.transit}))
    local_methods_.push_back(std::move(method));
  for (const server::Method& method : local_methods_) {
    if (method.routing.route != server::Route::kPeer)
      client_methods_.push_back(Routed(routing_, method, Sender::kClient));
    peer_methods_.push_back(Routed(routing_, method, Sender::kPeer));
  }
}

}  // namespace carom::cluster
