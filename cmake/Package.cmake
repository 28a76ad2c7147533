# The Debian packages that `cpack` makes of the components in Install.cmake.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Carom maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "authoritative physics server for things that bounce")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME carom-server)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server caromd, its web viewer and its systemd unit.")
# It verifies a database against the system's authorities.
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_SERVER_PACKAGE_RECOMMENDS carom-cli)
set(CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)

set(CPACK_DEBIAN_CLI_PACKAGE_NAME carom-cli)
set(CPACK_DEBIAN_CLI_DESCRIPTION "The command line carom, the examples and the .proto files.")
set(CPACK_DEBIAN_CLI_PACKAGE_RECOMMENDS ca-certificates)

set(CPACK_DEBIAN_VIEWER_PACKAGE_NAME carom-viewer)
set(CPACK_DEBIAN_VIEWER_DESCRIPTION "The desktop viewer carom-viewer.")
# It opens these as it runs, which dpkg-shlibdeps cannot see.
set(CPACK_DEBIAN_VIEWER_PACKAGE_DEPENDS "fonts-dejavu-core, libgl1, libgl1-mesa-dri")

set(CPACK_DEBIAN_DEV_PACKAGE_NAME libcarom-dev)
set(CPACK_DEBIAN_DEV_DESCRIPTION "The C++ client library, with its headers and CMake package.")
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
string(JOIN ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS
  libabsl-dev libdraco-dev libfmt-dev libglm-dev libgrpc++-dev libhwy-dev libprotobuf-dev libssl-dev libtbb-dev
  libxxhash-dev libyaml-dev libzstd-dev pkgconf)

include(CPack)
