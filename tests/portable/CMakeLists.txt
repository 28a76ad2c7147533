# Checks the pinned scenes with another compiler, C++ library or processor. scripts/portable.sh builds it.
cmake_minimum_required(VERSION 3.25)
project(CaromPortable LANGUAGES CXX)

include(../../cmake/Portable.cmake)

set(scenes ../core/physics)
add_executable(pinned main.cpp ${scenes}/busy_world.cpp ${scenes}/pinned_scenes.cpp ${scenes}/scenes.cpp)
target_link_libraries(pinned PRIVATE carom_portable_core)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "wasm32")
  target_sources(pinned PRIVATE ${CAROM_ROOT}/clients/web/wasm/runtime.cpp)
endif()
