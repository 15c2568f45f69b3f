# The relocatable archive. It needs a C library at least as new as the one that it was built against, so
# tools/archive builds with an old one.
set(archive mdctrig-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
add_custom_target(archive
  COMMAND ${PROJECT_SOURCE_DIR}/cmake/pack ${PROJECT_BINARY_DIR} ${archive} ${PROJECT_BINARY_DIR}/packages/${archive}.tar.gz
  DEPENDS mdctrig mdctrigd VERBATIM)

# Debian packages: `cpack --config build/CPackConfig.cmake` writes them to build/packages/.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The mdctrig project" CACHE STRING "The Maintainer field of the packages")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_NODE_PACKAGE_NAME mdctrig)
set(CPACK_DEBIAN_NODE_DESCRIPTION "The daemon, its systemd units and the command-line tools.")
set(CPACK_DEBIAN_NODE_PACKAGE_DEPENDS "systemd | systemd-sysusers")
file(GLOB CPACK_DEBIAN_NODE_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/*)
set(CPACK_DEBIAN_NODE_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_TRAINER_DESCRIPTION "The trainer of libraries, which needs LibTorch.")
# Any BLAS satisfies LibTorch, but the reference one is many times slower.
set(CPACK_DEBIAN_TRAINER_PACKAGE_DEPENDS libopenblas0)
set(CPACK_DEBIAN_TRAINER_PACKAGE_RECOMMENDS mdctrig)

set(CPACK_DEBIAN_DEV_DESCRIPTION "Headers, static libraries and the CMake package.")
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS
    "cppzmq-dev, libboost-dev, libcli11-dev, libfmt-dev, libhwy-dev, libspdlog-dev, libtbb-dev, libxxhash-dev, libzmq3-dev, pkg-config")

include(CPack)
cpack_add_component(runtime GROUP node)
cpack_add_component(settings GROUP node)
