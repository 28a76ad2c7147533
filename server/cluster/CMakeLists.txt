add_library(
  carom_cluster STATIC
  balance.cpp cluster.cpp effort.cpp listing.cpp matchmaking.cpp membership.cpp meshes.cpp names.cpp peers.cpp
  routed_call.cpp split_steps.cpp)
target_link_libraries(carom_cluster PUBLIC carom_rpc PRIVATE Boost::headers)
