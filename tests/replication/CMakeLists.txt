carom_add_test(replication_test
  SOURCES crowd_test.cpp precision_test.cpp publisher_test.cpp view_test.cpp viewer.cpp
  LIBRARIES carom_replication carom_codec carom_test_scenes)
