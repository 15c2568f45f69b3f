# Bundles GCC's runtime libraries. A node's own copies are too old for our compiler, so each package carries
# the compiler's. A program loads these first, and Debian's C++ libraries then use them too, so a process
# never has two runtimes.
set(runtime_libraries libstdc++.so.6 libgcc_s.so.1)
foreach(library IN LISTS runtime_libraries)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE file
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${file} runtime_file_${library})
endforeach()

# Programs in the build folder load the runtime from the compiler's own folder, which also has the sanitizers'
# libraries.
cmake_path(GET runtime_file_libstdc++.so.6 PARENT_PATH folder)
list(APPEND CMAKE_BUILD_RPATH ${folder})

# install_runtime(FOLDER COMPONENT PROGRAM...) installs the runtime in lib/FOLDER, for these programs.
function(install_runtime folder component)
  foreach(library IN LISTS runtime_libraries)
    install(FILES ${runtime_file_${library}} RENAME ${library} DESTINATION lib/${folder} COMPONENT ${component})
    install(CODE "execute_process(COMMAND [[${CMAKE_STRIP}]] --strip-unneeded
                                          \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/${folder}/${library}\"
                                  COMMAND_ERROR_IS_FATAL ANY)"
            COMPONENT ${component})
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/gcc-runtime.txt.in gcc-runtime.txt @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/gcc-runtime.txt DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${folder}
          COMPONENT ${component})
  set_property(TARGET ${ARGN} APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib/${folder})
  # As RPATH and not RUNPATH, so that an older runtime on a user's LD_LIBRARY_PATH does not come first.
  set_property(TARGET ${ARGN} APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
endfunction()
