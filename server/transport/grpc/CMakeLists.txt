foreach(name health reflection reflection_alpha)
  carom_compile_proto(${CMAKE_CURRENT_SOURCE_DIR} standard/${name} standard_messages standard_stubs)
endforeach()

add_library(carom_standard_messages STATIC ${standard_messages})
target_link_libraries(carom_standard_messages PUBLIC carom_messages)
# Health checks and reflection are rare calls.
carom_optimise_lightly(carom_standard_messages)

carom_add_library(carom_grpc_transport PUBLIC carom_transport PRIVATE carom_standard_messages Boost::headers PkgConfig::GRPC)
# The kernel's header for TCP cannot share a unit with the C library's.
carom_compile_alone(inflow_meter.cpp)
