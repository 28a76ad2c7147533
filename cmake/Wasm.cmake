# A toolchain file for WebAssembly, with Debian's Clang and wasi-libc.

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
# Several versions of Clang may be installed, but only one of its C++ library for WebAssembly.
file(GLOB library /usr/lib/llvm-*/lib/wasm32-wasi/libc++.a)
if(NOT library MATCHES "llvm-([0-9]+)")
  message(FATAL_ERROR "The web viewer needs the wasm_packages of scripts/packages.sh; or give -DCAROM_WEB=OFF")
endif()
set(CMAKE_CXX_COMPILER clang++-${CMAKE_MATCH_1})
set(CMAKE_CXX_COMPILER_TARGET wasm32-wasi)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_EXECUTABLE_SUFFIX_CXX .wasm)
# This C++ library cannot unwind. A throw ends the call instead: see clients/web/wasm/runtime.cpp.
set(CMAKE_CXX_FLAGS_INIT "-fignore-exceptions -Wno-deprecated")
# Here a size_t has 32 bits. Code that takes it for 64 gives other results, and these two warnings find it.
string(APPEND CMAKE_CXX_FLAGS_INIT " -Werror=shift-count-overflow -Werror=shorten-64-to-32")
# The stack comes first in memory, so that its overflow is a trap and damages nothing.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-s -Wl,--stack-first,-z,stack-size=1048576")
