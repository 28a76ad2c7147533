add_library(carom_bench_scenes STATIC EXCLUDE_FROM_ALL scenes.cpp)
target_link_libraries(carom_bench_scenes PUBLIC carom_test_scenes)

add_executable(step_bench EXCLUDE_FROM_ALL step_bench.cpp)
target_link_libraries(step_bench PRIVATE carom_bench_scenes carom_replication)

add_library(carom_bench_served STATIC EXCLUDE_FROM_ALL served.cpp)
target_link_libraries(carom_bench_served PUBLIC carom_bench_scenes carom_client carom_test_support)

add_executable(live_bench EXCLUDE_FROM_ALL live_bench.cpp)
target_link_libraries(live_bench PRIVATE carom_bench_served)
add_dependencies(live_bench caromd carom)

add_executable(load_bench EXCLUDE_FROM_ALL load_bench.cpp)
target_link_libraries(load_bench PRIVATE carom_bench_served)
target_compile_definitions(load_bench PRIVATE CAROM_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(load_bench caromd carom)

add_executable(store_bench EXCLUDE_FROM_ALL store_bench.cpp)
target_link_libraries(store_bench PRIVATE carom_bench_served carom_test_calls)
add_dependencies(store_bench caromd)

add_executable(stress_bench EXCLUDE_FROM_ALL stress_bench.cpp)
target_link_libraries(stress_bench PRIVATE carom_bench_served)
target_compile_definitions(stress_bench PRIVATE CAROM_CRUEL="${PROJECT_SOURCE_DIR}/tests/cruel")
add_dependencies(stress_bench caromd carom)

add_executable(cluster_bench EXCLUDE_FROM_ALL cluster_bench.cpp)
target_link_libraries(cluster_bench PRIVATE carom_bench_served carom_test_cluster)

add_executable(postgres_bench EXCLUDE_FROM_ALL postgres_bench.cpp)
target_link_libraries(postgres_bench PRIVATE carom_postgres carom_test_postgres fmt::fmt)

add_executable(view_bench EXCLUDE_FROM_ALL view_bench.cpp)
target_link_libraries(view_bench PRIVATE carom_replication)

set_target_properties(stress_bench step_bench live_bench load_bench store_bench cluster_bench postgres_bench view_bench
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
# What is timed lives in the libraries.
target_compile_options(step_bench PRIVATE -O0)
target_compile_options(live_bench PRIVATE -O0)
target_compile_options(load_bench PRIVATE -O0)
target_compile_options(store_bench PRIVATE -O0)
target_compile_options(stress_bench PRIVATE -O0)
target_compile_options(cluster_bench PRIVATE -O0)
target_compile_options(carom_bench_served PRIVATE -O0)
add_custom_target(benchmarks DEPENDS stress_bench step_bench live_bench load_bench store_bench cluster_bench postgres_bench view_bench)

add_executable(soak_bench EXCLUDE_FROM_ALL soak_bench.cpp soak_visits.cpp)
target_link_libraries(soak_bench PRIVATE carom_bench_served carom_files carom_test_calls carom_test_relay)
target_compile_definitions(soak_bench PRIVATE CAROM_EXAMPLES="${PROJECT_SOURCE_DIR}/examples"
                                              CAROM_SOAK_SCENES="${CMAKE_CURRENT_SOURCE_DIR}/soak_scenes")
target_compile_options(soak_bench PRIVATE -O0)
set_target_properties(soak_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(soak_bench caromd)
add_dependencies(benchmarks soak_bench)
