find_package(nlohmann_json REQUIRED)

carom_add_test(cli_test
  SOURCES commands_test.cpp sessions_test.cpp usage_test.cpp
  LIBRARIES carom_test_support nlohmann_json::nlohmann_json)
add_dependencies(cli_test carom caromd)
