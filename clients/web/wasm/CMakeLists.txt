# The web client's WebAssembly modules. ../CMakeLists.txt builds this as a project of its own, with cmake/Wasm.cmake.
cmake_minimum_required(VERSION 3.25)
project(CaromWasm LANGUAGES CXX)

include(../../../cmake/Portable.cmake)

function(carom_add_module name)
  add_executable(${name} runtime.cpp ${ARGN})
  target_link_options(${name} PRIVATE -mexec-model=reactor)
endfunction()

carom_add_module(predictor predictor.cpp)
target_link_libraries(predictor PRIVATE carom_portable_core)

set(files ${CAROM_ROOT}/clients/cpp/files)
carom_add_module(meshes meshes.cpp ${files}/limits.cpp ${files}/text.cpp
  ${files}/meshes/mesh_builder.cpp ${files}/meshes/mesh_source.cpp ${files}/meshes/triangulate.cpp
  ${files}/meshes/obj_reader.cpp ${files}/meshes/ply_reader.cpp ${files}/meshes/stl_reader.cpp)
# The messages use neither locales nor the widest numbers, whose code would be most of the module.
target_compile_definitions(meshes PRIVATE FMT_HEADER_ONLY "FMT_STATIC_THOUSANDS_SEPARATOR=','"
  FMT_USE_FLOAT=0 FMT_USE_LONG_DOUBLE=0 FMT_USE_FLOAT128=0)
target_compile_options(meshes PRIVATE -Os)
set_target_properties(meshes PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
