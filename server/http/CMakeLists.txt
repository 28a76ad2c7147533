find_package(OpenSSL REQUIRED)

add_library(carom_http STATIC pages.cpp server.cpp)
target_link_libraries(carom_http PRIVATE carom_access Boost::headers OpenSSL::SSL Threads::Threads)
