find_path(CAROM_GRPC_PROTO_ROOT grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)
find_library(CAROM_GRPC_REFLECTION grpc++_reflection REQUIRED)
find_package(Protobuf REQUIRED)
carom_compile_proto(${CAROM_GRPC_PROTO_ROOT} grpc/health/v1/health health_messages health_stubs)

add_library(carom_rpc STATIC buffers.cpp call.cpp dialer.cpp exchange.cpp listener.cpp methods.cpp server.cpp
                             ${health_messages})
target_link_libraries(carom_rpc PUBLIC carom_access PRIVATE Boost::headers ${CAROM_GRPC_REFLECTION} PkgConfig::GRPC)
