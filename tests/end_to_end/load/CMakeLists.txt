find_package(nlohmann_json REQUIRED)

carom_add_test(load_test SOURCES load_test.cpp LIBRARIES carom_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(load_test PRIVATE CAROM_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(load_test carom caromd)
