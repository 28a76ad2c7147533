carom_add_test(files_test
  SOURCES gltf_test.cpp message_file_test.cpp obj_test.cpp painted_model_test.cpp replacing_file_test.cpp
    shape_test.cpp stl_ply_test.cpp
  LIBRARIES carom_files carom_mesh_hash carom_test_support)
target_compile_definitions(files_test PRIVATE CAROM_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
