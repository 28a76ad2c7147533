find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)

carom_add_test(
  server_test
  SOURCES access_test.cpp grpc_test.cpp http_client.cpp process_test.cpp quota_test.cpp raw_call.cpp tls_test.cpp
          token_test.cpp
  LIBRARIES carom_access carom_client carom_services carom_mesh_hash carom_test_support Boost::headers
            nlohmann_json::nlohmann_json)
set_property(SOURCE raw_call.cpp PROPERTY COMPILE_DEFINITIONS
             CAROM_PROTO_FOLDER="${PROJECT_SOURCE_DIR}/proto" CAROM_PROTOC="${Protobuf_PROTOC_EXECUTABLE}")
add_dependencies(server_test carom caromd)
