# Compiler and linker settings for every target.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include_directories(${PROJECT_SOURCE_DIR})
# Keeps the checkout's path out of __FILE__, and so out of the programs.
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
# A fused multiply-add rounds differently, so runs would differ between machines.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# CI keeps the code free of this compiler's warnings. Any other may have new ones, which should stop nobody.
set(is_ci_compiler OFF)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.2\\."
   AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT CMAKE_CXX_FLAGS)
  set(is_ci_compiler ON)
endif()
option(CAROM_WARNINGS_AS_ERRORS "Fail on a compiler warning" ${is_ci_compiler})
if(CAROM_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(CAROM_SANITIZE)
  add_compile_options(-fsanitize=${CAROM_SANITIZE} -fno-sanitize-recover=all -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${CAROM_SANITIZE})
  # Clang warns of GCC 12's own stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(CAROM_SANITIZE MATCHES "address")
  add_compile_options(-fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/cmake/sanitizer_ignorelist.txt
                      -fsanitize-address-use-after-return=never)
endif()

find_program(CAROM_CCACHE ccache)
if(CAROM_CCACHE)
  # With paths that are relative to the checkout, all checkouts share the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CAROM_CCACHE})
endif()
find_program(CAROM_LLD ld.lld)
if(CAROM_LLD)
  add_link_options(-fuse-ld=lld)
endif()

# For the geometry and the physics.
function(carom_tune_for_simulation target)
  # Left to itself, the compiler packs indices into vectors only to take them out again, and loads two numbers at
  # once just after storing them singly, which stalls the processor.
  target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
  if(CAROM_SANITIZE)
    # The pinned hashes must hold under the optimiser that a release uses.
    target_compile_options(${target} PRIVATE -O2)
  endif()
  if(CAROM_SANITIZE MATCHES "fuzzer")
    # These teach a fuzzer nothing about arithmetic, and would slow the tests that share its build.
    target_compile_options(${target} PRIVATE -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls)
  endif()
endfunction()

# For code whose speed cannot matter, such as the parsing of arguments. At -O0 it would compile hardly faster, and
# the linker might pick its slow copy of an inline function for the whole program.
function(carom_optimise_lightly target)
  target_compile_options(${target} PRIVATE -O1)
endfunction()
