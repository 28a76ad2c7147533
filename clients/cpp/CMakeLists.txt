add_library(carom_client STATIC
  address.cpp blend.cpp channel.cpp collider_tracks.cpp connection.cpp controls.cpp credentials.cpp endpoint.cpp
  error.cpp follower.cpp forecast.cpp gathered_frame.cpp hockey_bot.cpp input_clock.cpp meshes.cpp mirror.cpp
  motion.cpp playback_clock.cpp player.cpp prediction.cpp replica.cpp retries.cpp rink.cpp uplink.cpp)
target_link_libraries(carom_client
  PUBLIC carom_messages carom_codec
  PRIVATE carom_services carom_key_file carom_mesh_hash Boost::headers)

add_subdirectory(files)
add_subdirectory(recording)
