find_package(nlohmann_json REQUIRED)

carom_add_test(
  server_test
  SOURCES grpc_test.cpp http_client.cpp process_test.cpp
  LIBRARIES carom_services carom_mesh_hash carom_test_support Boost::headers nlohmann_json::nlohmann_json)
add_dependencies(server_test caromd)
