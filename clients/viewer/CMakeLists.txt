find_package(CLI11 REQUIRED)
pkg_check_modules(GRAPHICS REQUIRED IMPORTED_TARGET imgui glfw3 epoxy stb)
find_file(CAROM_FONT DejaVuSans.ttf PATHS /usr/share/fonts PATH_SUFFIXES truetype/dejavu dejavu TTF REQUIRED)
find_file(CAROM_BOLD_FONT DejaVuSans-Bold.ttf
  PATHS /usr/share/fonts PATH_SUFFIXES truetype/dejavu dejavu TTF REQUIRED)

add_subdirectory(source)
add_subdirectory(render)
add_subdirectory(ui)

add_executable(carom-viewer)
carom_take_sources(carom-viewer)
target_link_libraries(carom-viewer PRIVATE carom_viewer_ui Boost::headers CLI11::CLI11)
carom_optimise_lightly(carom-viewer)
