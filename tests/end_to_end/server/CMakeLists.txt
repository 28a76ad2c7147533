find_package(nlohmann_json REQUIRED)

add_library(carom_test_calls STATIC http_client.cpp raw_call.cpp raw_socket.cpp web_socket.cpp)
target_compile_options(carom_test_calls PRIVATE -O0)
set_target_properties(carom_test_calls PROPERTIES UNITY_BUILD ${CAROM_UNITY})
target_link_libraries(carom_test_calls PUBLIC carom_services carom_test_support PRIVATE Boost::headers)
target_compile_definitions(carom_test_calls PRIVATE
                           CAROM_PROTO_FOLDER="${PROJECT_SOURCE_DIR}/proto" CAROM_PROTOC="$<TARGET_FILE:protobuf::protoc>")

carom_add_test(
  server_test
  SOURCES access_test.cpp cgroup_test.cpp flood_test.cpp grpc_test.cpp local_user_test.cpp process_test.cpp
          quota_test.cpp reload_test.cpp site_test.cpp socket_test.cpp standard_services_test.cpp tls_test.cpp
          token_test.cpp ${PROJECT_SOURCE_DIR}/server/main/cgroup.cpp
  LIBRARIES carom_client carom_faulty_disk carom_grpc_transport carom_services carom_mesh_hash
            carom_test_calls carom_test_support Boost::headers nlohmann_json::nlohmann_json)
add_dependencies(server_test carom caromd)
