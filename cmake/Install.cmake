# What `cmake --install` copies. Each component is one of the packages in Package.cmake.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Not GNUInstallDirs' choice: caromd looks for the web viewer in ../share/carom/web.
set(data share/carom)

function(carom_install_program program component)
  install(TARGETS ${program} DESTINATION bin COMPONENT ${component})
  install(FILES deploy/completion/carom.bash
    DESTINATION share/bash-completion/completions RENAME ${program} COMPONENT ${component})
endfunction()

carom_install_program(caromd server)
if(CAROM_WEB)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${data}/web DESTINATION ${data} COMPONENT server)
endif()
install(FILES deploy/systemd/caromd.service DESTINATION lib/systemd/system COMPONENT server)
install(FILES deploy/systemd/caromd.env deploy/monitoring/alerts.yaml deploy/monitoring/dashboard.json
  DESTINATION ${data} COMPONENT server)

carom_install_program(carom cli)
install(DIRECTORY examples DESTINATION ${data} COMPONENT cli PATTERN __pycache__ EXCLUDE)
install(DIRECTORY proto/carom/v1 DESTINATION ${data}/proto/carom COMPONENT cli)

if(CAROM_VIEWER)
  carom_install_program(carom-viewer viewer)
endif()

# A static library passes its private dependencies on. Users need none that are only headers, and
# CaromConfig.cmake finds those of pkg-config under names that cannot clash with a user's own.
function(carom_export name)
  get_target_property(links carom_${name} INTERFACE_LINK_LIBRARIES)
  if(links)
    list(FILTER links EXCLUDE REGEX "Boost::headers|nlohmann_json::")
    list(TRANSFORM links REPLACE "PkgConfig::([A-Z]+)" "PkgConfig::$<INSTALL_INTERFACE:CAROM_>\\1")
    set_target_properties(carom_${name} PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
  endif()
  set_target_properties(carom_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(carom_${name} INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
  install(TARGETS carom_${name} EXPORT CaromTargets
    ARCHIVE COMPONENT dev
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/carom)
endfunction()

foreach(name client files recording codec messages services key_file mesh_hash)
  carom_export(${name})
endforeach()
# The client predicts with these parts of the core.
foreach(name base geometry physics prediction validation)
  carom_export(${name})
endforeach()
get_directory_property(physics_folders DIRECTORY server/core/physics SUBDIRECTORIES)
foreach(folder ${physics_folders})
  cmake_path(GET folder FILENAME name)
  carom_export(physics_${name})
endforeach()
target_link_libraries(carom_client INTERFACE $<INSTALL_INTERFACE:glm::glm>)

function(carom_install_headers root folder)
  install(DIRECTORY ${root}/${folder}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/carom/${folder} COMPONENT dev
    FILES_MATCHING PATTERN *.h ${ARGN})
endfunction()

# The player's inner parts need the core's headers, and no other header needs them.
carom_install_headers(${PROJECT_SOURCE_DIR} clients/cpp PATTERN player EXCLUDE)
carom_install_headers(${PROJECT_SOURCE_DIR} proto/codec)
install(FILES proto/limits.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/carom/proto COMPONENT dev)
carom_install_headers(${CAROM_GENERATED} carom/v1)

set(cmake_package ${CMAKE_INSTALL_LIBDIR}/cmake/Carom)
write_basic_package_version_file(CaromConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT CaromTargets NAMESPACE Carom:: DESTINATION ${cmake_package} COMPONENT dev)
install(FILES cmake/CaromConfig.cmake ${PROJECT_BINARY_DIR}/CaromConfigVersion.cmake
  DESTINATION ${cmake_package} COMPONENT dev)
