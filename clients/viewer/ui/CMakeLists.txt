carom_add_library(carom_viewer_ui PUBLIC carom_viewer_render carom_viewer_source)
target_compile_definitions(carom_viewer_ui
  PUBLIC GLFW_INCLUDE_NONE PRIVATE CAROM_FONT="${CAROM_FONT}" CAROM_BOLD_FONT="${CAROM_BOLD_FONT}")
carom_optimise_lightly(carom_viewer_ui)
