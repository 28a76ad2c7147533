find_package(fmt REQUIRED)
find_package(SQLite3 REQUIRED)

add_library(carom_store STATIC connection.cpp locked_file.cpp reading.cpp schema.cpp sqlite_store.cpp writing.cpp)
target_link_libraries(carom_store PRIVATE fmt::fmt SQLite::SQLite3)
