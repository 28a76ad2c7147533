# The headers here are the library's interface. The subfolders implement them.

# Gathers the objects of several folders in one archive, which is what users link and what is installed.
function(carom_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 bundle "" "" "PARTS;LIBRARIES")
  list(TRANSFORM bundle_PARTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
  add_library(${target} STATIC ${bundle_PARTS})
  target_link_libraries(${target} ${bundle_LIBRARIES})
endfunction()

add_subdirectory(replica)
add_subdirectory(rpc)
add_subdirectory(stream)
add_subdirectory(player)
add_subdirectory(bot)
carom_bundle(carom_client
  PARTS carom_client_replica carom_client_rpc carom_client_stream carom_client_player carom_client_bot
  LIBRARIES PUBLIC carom_messages carom_codec PRIVATE carom_services carom_key_file carom_mesh_hash carom_validation)

add_subdirectory(files)
add_subdirectory(recording)
