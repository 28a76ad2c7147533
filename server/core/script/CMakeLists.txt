# The C++ build of Lua raises its errors as exceptions, so they run destructors.
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET GLOBAL lua5.4-c++)

carom_add_library(carom_script PUBLIC carom_queries PRIVATE PkgConfig::LUA)
