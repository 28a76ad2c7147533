find_package(OpenSSL REQUIRED)

carom_add_library(carom_web_transport PUBLIC carom_transport PRIVATE Boost::headers OpenSSL::SSL Threads::Threads)
if(Boost_VERSION VERSION_GREATER_EQUAL 1.83)
  find_package(Boost CONFIG REQUIRED COMPONENTS url)
  target_link_libraries(carom_web_transport PRIVATE Boost::url)
endif()
