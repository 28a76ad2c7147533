add_library(carom_client STATIC
  address.cpp channel.cpp collider_tracks.cpp connection.cpp credentials.cpp endpoint.cpp error.cpp follower.cpp
  meshes.cpp playback_clock.cpp replica.cpp)
target_link_libraries(carom_client
  PUBLIC carom_messages carom_codec
  PRIVATE carom_services carom_key_file carom_mesh_hash Boost::headers)

add_subdirectory(files)
