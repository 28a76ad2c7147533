carom_add_test(crash_test
  SOURCES calls.cpp kill_test.cpp match.cpp mirror.cpp sessions.cpp
  LIBRARIES carom_files carom_test_calls)
target_compile_definitions(crash_test PRIVATE CAROM_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(crash_test caromd)
