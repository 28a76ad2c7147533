find_package(fmt REQUIRED)
find_package(glm REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(GRAPHICS REQUIRED IMPORTED_TARGET imgui glfw3 epoxy stb)
find_file(CAROM_FONT DejaVuSans.ttf PATHS /usr/share/fonts PATH_SUFFIXES truetype/dejavu dejavu TTF REQUIRED)
find_file(CAROM_BOLD_FONT DejaVuSans-Bold.ttf
  PATHS /usr/share/fonts PATH_SUFFIXES truetype/dejavu dejavu TTF REQUIRED)

# What to draw and where: all that needs neither a display nor a server.
add_library(carom_viewer_model STATIC
  camera.cpp condition.cpp contacts.cpp cutaway.cpp fixtures.cpp framing.cpp gestures.cpp hand.cpp picking.cpp
  scenery.cpp scoreboard.cpp surface.cpp tessellation.cpp trails.cpp transport.cpp)
target_link_libraries(carom_viewer_model PUBLIC carom_messages glm::glm PRIVATE fmt::fmt)

# The shaders are compiled into the program as text.
foreach(name ball common prop streak)
  file(READ render/shaders/${name}.glsl glsl_${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS render/shaders/${name}.glsl)
endforeach()
configure_file(render/shaders.h.in ${CAROM_GENERATED}/clients/viewer/render/shaders.h @ONLY)

add_executable(carom-viewer
  commands.cpp display.cpp feed.cpp footage.cpp main.cpp place.cpp png.cpp remote.cpp replay.cpp replay_viewer.cpp
  stage.cpp viewer.cpp
  render/canvas.cpp render/gl.cpp render/prop_pass.cpp render/renderer.cpp render/sprite_passes.cpp
  ui/gui.cpp ui/hud.cpp ui/labels.cpp ui/panel.cpp ui/transport_bar.cpp ui/window.cpp)
target_compile_definitions(carom-viewer PRIVATE
  CAROM_FONT="${CAROM_FONT}" CAROM_BOLD_FONT="${CAROM_BOLD_FONT}" GLFW_INCLUDE_NONE)
target_link_libraries(carom-viewer PRIVATE
  carom_viewer_model carom_client carom_recording Boost::headers CLI11::CLI11 fmt::fmt PkgConfig::GRAPHICS ${CMAKE_DL_LIBS})
