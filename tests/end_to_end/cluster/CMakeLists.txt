add_library(carom_test_cluster STATIC cluster.cpp)
target_compile_options(carom_test_cluster PRIVATE -O0)
target_link_libraries(carom_test_cluster PUBLIC carom_test_calls carom_test_postgres)
add_dependencies(carom_test_cluster caromd)

carom_add_test(
  cluster_test
  SOURCES balance_test.cpp database_test.cpp failover_test.cpp fault_test.cpp lease_test.cpp lobby_test.cpp
          routing_test.cpp
  LIBRARIES carom_cluster carom_postgres carom_test_actors carom_test_cluster carom_test_host)
target_compile_definitions(cluster_test PRIVATE CAROM_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(cluster_test carom)
