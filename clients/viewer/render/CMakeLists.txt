# The shaders are compiled into the program as text.
foreach(name ball common model object stroke)
  file(READ shaders/${name}.glsl glsl_${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS shaders/${name}.glsl)
endforeach()
configure_file(shaders.h.in ${CAROM_GENERATED}/clients/viewer/render/shaders.h @ONLY)

carom_add_library(carom_viewer_render PUBLIC carom_viewer_model PkgConfig::GRAPHICS ${CMAKE_DL_LIBS})
target_compile_definitions(carom_viewer_render PRIVATE CAROM_BOLD_FONT="${CAROM_BOLD_FONT}")
