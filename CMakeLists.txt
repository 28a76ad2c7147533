cmake_minimum_required(VERSION 3.25)
project(Carom VERSION 0.1.0 LANGUAGES C CXX)

option(CAROM_CORE_ONLY "Build only the simulation and the codec, which need no gRPC" OFF)
option(CAROM_VIEWER "Build carom-viewer" ON)
option(CAROM_TESTS "Build the tests and benchmarks" ON)
option(CAROM_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
set(CAROM_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

include(cmake/Toolchain.cmake)

find_package(Boost 1.81 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(proto)
add_subdirectory(server)
if(NOT CAROM_CORE_ONLY)
  add_subdirectory(clients)
endif()
if(CAROM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
