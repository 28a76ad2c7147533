find_package(nlohmann_json REQUIRED)

carom_add_test(cli_test
  SOURCES commands_test.cpp contacts_test.cpp cruel_test.cpp demo_test.cpp examples_test.cpp games_test.cpp
    mechanisms_test.cpp overload_test.cpp queries_test.cpp scripts_test.cpp sessions_test.cpp snapshots_test.cpp
    storage_test.cpp usage_test.cpp warnings_test.cpp
  LIBRARIES carom_faulty_disk carom_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE
  CAROM_EXAMPLES="${PROJECT_SOURCE_DIR}/examples" CAROM_CRUEL="${PROJECT_SOURCE_DIR}/tests/cruel"
  CAROM_SCRIPTS="${PROJECT_SOURCE_DIR}/scripts")
add_dependencies(cli_test carom caromd)
