carom_add_test(viewer_test
  SOURCES camera_test.cpp marks_test.cpp scenery_test.cpp surface_test.cpp
  LIBRARIES carom_viewer_model)
