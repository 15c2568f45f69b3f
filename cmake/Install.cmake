# What `cmake --install` puts where. Each component becomes a Debian package: see Package.cmake.
include(CMakePackageConfigHelpers)

# install_program(TARGET COMPONENT SUMMARY) installs a program, and a manual page made from its --help.
function(install_program target component summary)
  install(TARGETS ${target} COMPONENT ${component})
  set(page ${PROJECT_BINARY_DIR}/${target}.1.gz)
  install(CODE "execute_process(COMMAND [[${PROJECT_SOURCE_DIR}/cmake/manual-page]] [[$<TARGET_FILE:${target}>]]
                                        [[${summary}]] [[${page}]] COMMAND_ERROR_IS_FATAL ANY)"
          COMPONENT ${component})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT ${component})
endfunction()

install_program(mdctrigd runtime "drift-chamber trigger daemon")
install_program(mdctrig runtime "tools for the drift-chamber trigger")
install_runtime(mdctrig runtime mdctrigd mdctrig)
if(MDCTRIG_TRAINER)
  install_program(mdctrig-train trainer "train a template library for the drift-chamber trigger")
  install_runtime(mdctrig-trainer trainer mdctrig-train)
endif()

set(data ${CMAKE_INSTALL_DATADIR}/mdctrig)
install(DIRECTORY shared/trigger/library/shipped/ DESTINATION ${data} COMPONENT runtime)
install(DIRECTORY systemd/monitoring systemd/settings DESTINATION ${data} COMPONENT runtime)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT runtime)
install(FILES systemd/mdctrigd@.service systemd/mdctrig-nvidia.service DESTINATION lib/systemd/system
        COMPONENT runtime)
install(FILES systemd/mdctrig.sysusers RENAME mdctrig.conf DESTINATION lib/sysusers.d COMPONENT runtime)
# Only the Debian package installs to /etc, since only dpkg preserves an operator's edits.
install(DIRECTORY systemd/settings/ DESTINATION /etc/mdctrig COMPONENT settings EXCLUDE_FROM_ALL)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/mdctrig)
get_property(libraries GLOBAL PROPERTY MDCTRIG_INSTALLED_LIBRARIES)
install(TARGETS ${libraries} EXPORT mdctrigTargets COMPONENT dev FILE_SET HEADERS COMPONENT dev)
install(EXPORT mdctrigTargets NAMESPACE mdctrig:: DESTINATION ${package} COMPONENT dev)
install(DIRECTORY tools/examples DESTINATION ${data} COMPONENT dev)
configure_file(cmake/mdctrigConfig.cmake.in package/mdctrigConfig.cmake @ONLY)
write_basic_package_version_file(package/mdctrigConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package} COMPONENT dev)
install(FILES cmake/Dependencies.cmake DESTINATION ${package} COMPONENT dev)
if(MDCTRIG_CUDA)
  install(FILES $<TARGET_FILE:CUDA::cudart_static> DESTINATION ${CMAKE_INSTALL_LIBDIR}/mdctrig COMPONENT dev)
endif()
