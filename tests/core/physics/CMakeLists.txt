add_library(carom_test_scenes STATIC busy_world.cpp container_scene.cpp scenes.cpp)
target_link_libraries(carom_test_scenes PUBLIC carom_prediction)
set_target_properties(carom_test_scenes PROPERTIES UNITY_BUILD ${CAROM_UNITY})

carom_add_test(physics_test
  SOURCES begin_snapshot_test.cpp cloud_test.cpp collision_test.cpp container_test.cpp cruel_test.cpp
          dense_test.cpp dormant_test.cpp ensemble_test.cpp extremes_test.cpp flight_test.cpp friction_test.cpp
          idle_test.cpp moving_test.cpp neighbours_test.cpp particle_store_test.cpp pile_test.cpp pinned_scenes.cpp pinned_test.cpp
          projection_test.cpp query_test.cpp
          reflection_test.cpp rolling_test.cpp sliding_test.cpp sphere_grid_test.cpp tick_digest_test.cpp
          undo_test.cpp world_test.cpp
  LIBRARIES carom_test_scenes PkgConfig::HIGHWAY)

carom_add_test(mechanisms_test
  SOURCES force_test.cpp held_force_test.cpp mechanism_scene.cpp mechanism_test.cpp oscillation_test.cpp part_test.cpp periodic_test.cpp
          smooth_test.cpp surface_test.cpp
  LIBRARIES carom_test_scenes PkgConfig::HIGHWAY)

# Projects of their own build these, with other compilers. This target is only there for clang-tidy to find.
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/clients/web/wasm/*.cpp)
add_library(portable_sources OBJECT EXCLUDE_FROM_ALL ${modules} ${PROJECT_SOURCE_DIR}/tests/portable/main.cpp)
target_link_libraries(portable_sources PRIVATE carom_prediction fmt::fmt)
