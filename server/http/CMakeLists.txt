add_library(carom_http STATIC pages.cpp server.cpp)
target_link_libraries(carom_http PRIVATE carom_session Boost::headers Threads::Threads)
