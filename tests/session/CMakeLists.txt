carom_add_test(
  session_test
  SOURCES commands_test.cpp extremes_test.cpp hosted.cpp limits_test.cpp running_test.cpp scheduling_test.cpp
          validation_test.cpp
  LIBRARIES carom_session)
