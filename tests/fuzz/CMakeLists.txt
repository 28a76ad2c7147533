find_package(nlohmann_json REQUIRED)

# Any build compiles these, so that they keep up with the code and are linted. Only that of ./run fuzz links them.
add_library(carom_fuzz STATIC mesh_seeds.cpp mutator.cpp trial.cpp)
target_link_libraries(carom_fuzz PUBLIC carom_core carom_files_scenes carom_recording_export carom_replication
  carom_test_support Boost::headers nlohmann_json::nlohmann_json)
target_compile_options(carom_fuzz PUBLIC -O0)

foreach(name commands_fuzzer frames_fuzzer meshes_fuzzer recordings_fuzzer records_fuzzer scenes_fuzzer
             scripts_fuzzer snapshots_fuzzer make_seeds)
  if(CAROM_SANITIZE MATCHES "fuzzer")
    add_executable(${name} ${name}.cpp)
    if(name MATCHES "_fuzzer")
      target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    endif()
  else()
    add_library(${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(${name} PRIVATE carom_assertions carom_fuzz)
endforeach()
target_compile_definitions(make_seeds PRIVATE CAROM_ROOT="${PROJECT_SOURCE_DIR}")
if(CAROM_SANITIZE MATCHES "fuzzer")
  # Only the product's own branches should steer the search.
  target_compile_options(carom_fuzz PUBLIC -fno-sanitize=fuzzer-no-link)
endif()
