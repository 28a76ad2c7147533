carom_add_test(replication_test
  SOURCES precision_test.cpp publisher_test.cpp viewer.cpp
  LIBRARIES carom_replication carom_codec)
