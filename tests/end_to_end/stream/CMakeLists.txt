add_library(carom_test_relay STATIC relay.cpp)
target_compile_options(carom_test_relay PRIVATE -O0)

carom_add_test(stream_test
  SOURCES assets_test.cpp bot_test.cpp connection_test.cpp follower_test.cpp match_test.cpp player_test.cpp
    predicting_test.cpp restart_test.cpp resuming_test.cpp
  LIBRARIES carom_client carom_files carom_mesh_hash carom_test_relay carom_test_support)
target_compile_definitions(stream_test PRIVATE CAROM_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(stream_test carom caromd)
