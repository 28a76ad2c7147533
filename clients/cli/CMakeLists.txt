find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

add_executable(carom
  bot.cpp
  change.cpp
  collider_commands.cpp
  command_line.cpp
  commands.cpp
  export.cpp
  game_commands.cpp
  game_text.cpp
  info.cpp
  interruption.cpp
  json.cpp
  load.cpp
  main.cpp
  meshes.cpp
  output.cpp
  particle_commands.cpp
  queries.cpp
  record.cpp
  sessions.cpp
  snapshots.cpp
  state.cpp
  step.cpp
  subcommand.cpp
  token.cpp
  verify.cpp
  warnings.cpp
  watch.cpp)
target_link_libraries(carom PRIVATE carom_client carom_files carom_recording carom_token CLI11::CLI11 fmt::fmt Threads::Threads)
target_compile_definitions(carom PRIVATE CAROM_VERSION="${PROJECT_VERSION}")
add_subdirectory(load)
