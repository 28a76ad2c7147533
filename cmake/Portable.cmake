# The physics and the prediction alone, with one thread and no library but headers, for any compiler and target.
# Include it in a project of its own. It defines carom_portable_core.

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH CAROM_ROOT)
include(${CAROM_ROOT}/cmake/Folders.cmake)
set(CAROM_UNITY ON)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CAROM_CCACHE ccache)
if(CAROM_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${CAROM_ROOT} CCACHE_NOHASHDIR=1 ${CAROM_CCACHE})
endif()

include_directories(${CAROM_ROOT})
add_compile_options(-O2 -ffile-prefix-map=${CAROM_ROOT}/= -ffp-contract=off -fno-math-errno)
# On ARM, xxHash 0.8.1 would read its input in a way that breaks the rules of aliasing.
add_compile_definitions(NDEBUG CAROM_NO_THREADS XXH_INLINE_ALL XXH_FORCE_MEMORY_ACCESS=0)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "wasm32")
  # Debian's Highway has no vectors of doubles there, and plain numbers are quicker than its emulated ones.
  add_compile_definitions(HWY_COMPILE_ONLY_SCALAR)
else()
  add_compile_definitions(HWY_COMPILE_ONLY_STATIC)
endif()
# The machine's own headers come last, after the target's C library.
find_path(CAROM_BOOST boost/version.hpp HINTS ${CAROM_ROOT}/build-boost/usr/include /usr/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
find_path(CAROM_HEADERS glm/vec3.hpp HINTS /usr/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
if(NOT CAROM_BOOST STREQUAL CAROM_HEADERS)
  include_directories(SYSTEM ${CAROM_BOOST})
endif()
add_compile_options("SHELL:-idirafter ${CAROM_HEADERS}")

set(core ${CAROM_ROOT}/server/core)
add_library(carom_portable_core STATIC ${core}/base/assert.cpp ${core}/base/large_vector.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${core}/geometry/*.cpp ${core}/physics/*.cpp ${core}/prediction/*.cpp)
# What a tick spends no time in is made small, for the page's download.
file(GLOB cold CONFIGURE_DEPENDS ${core}/physics/*.cpp ${core}/physics/cloud/*.cpp ${core}/prediction/*.cpp)
add_library(carom_portable_cold OBJECT ${cold})
target_compile_options(carom_portable_cold PRIVATE -Os)
set(hot ${sources})
list(REMOVE_ITEM hot ${cold})
target_sources(carom_portable_core PRIVATE ${hot} $<TARGET_OBJECTS:carom_portable_cold>)
set_target_properties(carom_portable_core carom_portable_cold PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
  if(NOT includes_itself)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endif()
endforeach()
