# Read by find_package(Carom). It defines Carom::client, Carom::files and Carom::recording.

include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(glm)
find_dependency(OpenSSL)
find_dependency(PkgConfig)
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_dependency(Protobuf)
endif()
find_dependency(TBB)
find_dependency(Threads)

pkg_check_modules(CAROM_GRPC QUIET IMPORTED_TARGET grpc++)
pkg_check_modules(CAROM_RECORDING QUIET IMPORTED_TARGET libxxhash libzstd)
pkg_check_modules(CAROM_GLTF QUIET IMPORTED_TARGET absl_strings)
pkg_check_modules(CAROM_YAML QUIET IMPORTED_TARGET yaml-0.1)
pkg_check_modules(CAROM_HIGHWAY QUIET IMPORTED_TARGET libhwy)
pkg_check_modules(CAROM_XXHASH QUIET IMPORTED_TARGET libxxhash)
if(NOT (CAROM_GRPC_FOUND AND CAROM_RECORDING_FOUND AND CAROM_GLTF_FOUND AND CAROM_YAML_FOUND AND CAROM_HIGHWAY_FOUND))
  set(Carom_FOUND FALSE)
  set(Carom_NOT_FOUND_MESSAGE
    "pkg-config must find all of absl_strings, grpc++, libhwy, libxxhash, libzstd and yaml-0.1.")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/CaromTargets.cmake)
