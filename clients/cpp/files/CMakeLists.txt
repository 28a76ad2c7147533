pkg_check_modules(GLTF REQUIRED IMPORTED_TARGET absl_strings)
# Draco 1.5.7 describes itself to pkg-config with relative paths.
find_library(CAROM_DRACO draco REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

# What the readers of all formats share: bytes, text, limits and errors.
carom_add_library(carom_files_base PUBLIC fmt::fmt)
add_subdirectory(gltf)
add_subdirectory(meshes)
add_subdirectory(scenes)

carom_bundle(carom_files
  PARTS carom_files_base carom_files_gltf carom_files_meshes carom_files_scenes
  LIBRARIES PUBLIC carom_messages PRIVATE carom_mesh_hash fmt::fmt PkgConfig::GLTF ${CAROM_DRACO} PkgConfig::YAML)
