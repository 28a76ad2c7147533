add_subdirectory(server)
add_subdirectory(stream)
add_subdirectory(cli)
add_subdirectory(load)
