find_package(fmt REQUIRED)
pkg_check_modules(RECORDING REQUIRED IMPORTED_TARGET libxxhash libzstd)

add_library(carom_recording STATIC
  block.cpp csv.cpp export.cpp frame_reader.cpp growing_file.cpp playback.cpp recorder.cpp recording.cpp
  restater.cpp writer.cpp)
target_link_libraries(carom_recording
  PUBLIC carom_client carom_files
  PRIVATE Boost::headers fmt::fmt PkgConfig::RECORDING)
