// How a module's functions meet JavaScript. src/lib/wasm/instance.ts is the other side.
#pragma once

// These attributes exist only for WebAssembly, and clang-tidy reads the modules as native code.
#ifdef __wasm__
#define CAROM_EXPORT(name) extern "C" [[clang::export_name(name)]]
#define CAROM_IMPORT(name) extern "C" [[clang::import_module("carom"), clang::import_name(name)]]
#else
#define CAROM_EXPORT(name) extern "C"
#define CAROM_IMPORT(name) extern "C"
#endif
