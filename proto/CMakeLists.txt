add_subdirectory(codec)

pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_program(CAROM_GRPC_PLUGIN grpc_cpp_plugin REQUIRED)

set(CAROM_GENERATED ${PROJECT_BINARY_DIR}/generated CACHE INTERNAL "")
file(MAKE_DIRECTORY ${CAROM_GENERATED})

# Compiles root/name.proto, and appends its sources to the two lists.
function(carom_compile_proto root name message_list service_list)
  set(stem ${CAROM_GENERATED}/${name})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND protobuf::protoc -I ${root} --cpp_out=${CAROM_GENERATED} --grpc_out=${CAROM_GENERATED}
            --plugin=protoc-gen-grpc=${CAROM_GRPC_PLUGIN} ${root}/${name}.proto
    DEPENDS ${root}/${name}.proto
    VERBATIM)
  set(${message_list} ${${message_list}} ${stem}.pb.cc PARENT_SCOPE)
  set(${service_list} ${${service_list}} ${stem}.grpc.pb.cc PARENT_SCOPE)
endfunction()

foreach(name intent scene command state query arrays step_many socket)
  carom_compile_proto(${CMAKE_CURRENT_SOURCE_DIR} carom/v1/${name} messages without_services)
endforeach()
foreach(name sessions meshes assets streams lobby)
  carom_compile_proto(${CMAKE_CURRENT_SOURCE_DIR} carom/v1/${name} messages services)
endforeach()

add_library(carom_messages STATIC ${messages})
target_include_directories(carom_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${CAROM_GENERATED}>)
target_link_libraries(carom_messages PUBLIC protobuf::libprotobuf)

foreach(name snapshot journal)
  carom_compile_proto(${CMAKE_CURRENT_SOURCE_DIR} carom/stored/${name} stored_messages without_services)
endforeach()
add_library(carom_stored_messages STATIC ${stored_messages})
target_link_libraries(carom_stored_messages PUBLIC carom_messages)

carom_compile_proto(${CMAKE_CURRENT_SOURCE_DIR} carom/peer/peer peer_messages without_services)
add_library(carom_peer_messages STATIC ${peer_messages})
target_link_libraries(carom_peer_messages PUBLIC carom_messages)

add_library(carom_services STATIC ${services})
target_link_libraries(carom_services PUBLIC carom_messages PkgConfig::GRPC Threads::Threads)
# Each file that includes gRPC's headers takes many seconds, so these compile as one.
set_target_properties(carom_services PROPERTIES UNITY_BUILD ON)
carom_optimise_lightly(carom_services)

find_package(OpenSSL REQUIRED)
add_library(carom_mesh_hash STATIC mesh_hash.cpp)
target_link_libraries(carom_mesh_hash PRIVATE OpenSSL::Crypto Boost::headers)

add_library(carom_key_file STATIC key_file.cpp)
target_link_libraries(carom_key_file PRIVATE OpenSSL::Crypto)

find_package(nlohmann_json REQUIRED)
add_library(carom_token STATIC token.cpp)
target_link_libraries(carom_token PRIVATE carom_key_file nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::GRPC)
