pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)

carom_add_library(carom_sqlite PRIVATE fmt::fmt PkgConfig::SQLITE)
