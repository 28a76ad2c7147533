// What every module needs: memory for its caller, and the parts of the C++ runtime that Debian's lacks.
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <exception>

#include "clients/web/wasm/exports.h"

// Throws in JavaScript. No destructor runs, so the instance is of no more use.
CAROM_IMPORT("fail") void Fail(const char* message, std::size_t size);

CAROM_EXPORT("allocate") void* Allocate(std::size_t bytes) { return ::operator new(bytes); }
CAROM_EXPORT("release") void Release(void* first) { ::operator delete(first); }

#ifdef __wasm__
extern "C" {

void* __cxa_allocate_exception(std::size_t bytes) noexcept { return ::operator new(bytes); }

// All that Carom and its libraries throw has std::exception as its first base.
void __cxa_throw(void* thrown, void* /*type*/, void* (* /*destroy*/)(void*)) {
  const char* message = static_cast<std::exception*>(thrown)->what();
  Fail(message, std::strlen(message));
  std::abort();
}

// The one thread never ends.
int __cxa_thread_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) { return 0; }
}
#endif
