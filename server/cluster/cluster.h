// Owns the parts that make a host one server of the cluster that shares its store, and wires them together.
// docs/operations/cluster.md says how a cluster works.
#pragma once

#include <vector>

#include "server/access/certificate.h"
#include "server/cluster/cluster_merger.h"
#include "server/cluster/routed_call.h"
#include "server/service/host.h"

namespace carom::cluster {

// Once it has joined, a Cluster must last until the process ends. A method that asks the store throws its
// Failure.
class Cluster {
 public:
  // `store` is the host's, and has a directory. `methods` are those of MakeMethods.
  Cluster(server::Host& host, store::Store& store, std::vector<server::Method> methods);

  // What to serve to clients, and what to serve to peers under `certificate`.
  [[nodiscard]] const std::vector<server::Method>& client_methods() const { return client_methods_; }
  [[nodiscard]] const std::vector<server::Method>& peer_methods() const { return peer_methods_; }
  [[nodiscard]] const access::Certificate& certificate() const { return certificate_; }
  [[nodiscard]] Membership& membership() { return membership_; }

 private:
  const access::Certificate certificate_;
  HeldNames names_;
  Peers peers_;
  Membership membership_;
  BlockingPool membership_pool_;
  SessionLister lister_;
  StepSplitter splitter_;
  ClusterMatchmaker matchmaker_;
  ClusterMerger merger_;
  MeshFetcher fetcher_;
  BlockingPool dispatch_pool_;
  BlockingPool fetch_pool_;
  const RoutingContext routing_;
  std::vector<server::Method> local_methods_;
  std::vector<server::Method> client_methods_;
  std::vector<server::Method> peer_methods_;
};

}  // namespace carom::cluster
