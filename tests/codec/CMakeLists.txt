find_package(nlohmann_json REQUIRED)

carom_add_test(codec_test
  SOURCES round_trip_test.cpp vectors_test.cpp
  LIBRARIES carom_codec nlohmann_json::nlohmann_json Boost::headers)
target_compile_definitions(codec_test PRIVATE
  CAROM_TEST_VECTORS="${PROJECT_SOURCE_DIR}/proto/codec/test_vectors.json")
