carom_add_test(stream_test
  SOURCES connection_test.cpp follower_test.cpp relay.cpp
  LIBRARIES carom_client carom_mesh_hash carom_test_support)
add_dependencies(stream_test caromd)
