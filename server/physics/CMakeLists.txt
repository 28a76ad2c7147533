find_package(TBB REQUIRED GLOBAL)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(carom_physics STATIC
  contact_solver.cpp
  curved_slide.cpp
  find_equal.cpp
  mover.cpp
  mover_plans.cpp
  particle_store.cpp
  path.cpp
  projection.cpp
  scenery.cpp
  tick_run.cpp
  world.cpp)
target_link_libraries(carom_physics PUBLIC carom_geometry TBB::tbb PRIVATE PkgConfig::HIGHWAY PkgConfig::XXHASH)
