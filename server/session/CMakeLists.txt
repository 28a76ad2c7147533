find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)

add_library(
  carom_session STATIC
  audience.cpp batch.cpp budget.cpp census.cpp checker.cpp convert.cpp event_feed.cpp frames.cpp host.cpp
  log.cpp mesh.cpp mesh_library.cpp message.cpp metrics.cpp outbox.cpp pacer.cpp plan.cpp receipts.cpp
  runner.cpp session.cpp simulation.cpp snapshot.cpp status.cpp stepper.cpp timers.cpp validate.cpp
  worker_pool.cpp)
target_link_libraries(
  carom_session
  PUBLIC carom_messages carom_physics carom_replication fmt::fmt PkgConfig::PROMETHEUS TBB::tbb
  PRIVATE Boost::headers carom_mesh_hash nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads)
