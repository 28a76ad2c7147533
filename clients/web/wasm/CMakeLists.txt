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
