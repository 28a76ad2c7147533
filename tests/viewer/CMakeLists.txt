carom_add_test(viewer_test
  SOURCES camera_test.cpp player_input_test.cpp marks_test.cpp render_scene_test.cpp scoreboard_test.cpp surface_test.cpp
    playhead_test.cpp bindings_test.cpp camera_director_test.cpp offers_test.cpp looks_test.cpp
  LIBRARIES carom_viewer_model)

pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)
carom_add_test(viewer_end_to_end_test
  SOURCES art_test.cpp controls_test.cpp match_test.cpp play_test.cpp replay_test.cpp screen.cpp screenshot_test.cpp window_test.cpp
  LIBRARIES carom_client carom_test_support Boost::headers fmt::fmt PkgConfig::STB)
target_compile_definitions(viewer_end_to_end_test PRIVATE CAROM_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(viewer_end_to_end_test carom carom-viewer caromd)
