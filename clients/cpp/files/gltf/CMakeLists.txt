find_package(nlohmann_json REQUIRED)

# The parts of a glTF file, from which ../meshes/gltf_reader.cpp takes the triangles, and ../meshes/painted_model.cpp
# their paint too.
carom_add_library(carom_files_gltf
  PUBLIC carom_files_base nlohmann_json::nlohmann_json PRIVATE PkgConfig::GLTF ${CAROM_DRACO})
