pkg_check_modules(BLOCKS REQUIRED IMPORTED_TARGET libxxhash)
carom_add_test(recording_test
  SOURCES damage_test.cpp export_test.cpp playback_test.cpp random_stream.cpp record_test.cpp sample_test.cpp
  LIBRARIES carom_recording carom_test_support Boost::headers PkgConfig::BLOCKS)
target_compile_definitions(recording_test PRIVATE
  CAROM_EXAMPLES="${PROJECT_SOURCE_DIR}/examples" CAROM_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
add_dependencies(recording_test carom caromd)

add_executable(carom-recording-bench EXCLUDE_FROM_ALL recording_bench.cpp)
target_link_libraries(carom-recording-bench PRIVATE carom_recording)
