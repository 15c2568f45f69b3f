# The package, ready to import from BUILD/python. pip comes here too, through pyproject.toml.
if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/build/venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/build/venv/bin/python)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(nanobind CONFIG QUIET HINTS ${Python_SITELIB}/nanobind/cmake)
endif()
if(NOT nanobind_FOUND)
  message(STATUS "Building without the Python package: it needs Python's headers and nanobind, which tools/setup installs")
  return()
endif()

nanobind_add_module(mdctrig_python NB_SUPPRESS_WARNINGS bindings/chamber.cpp bindings/files.cpp bindings/frames.cpp
                    bindings/links.cpp bindings/matching.cpp bindings/module.cpp)
target_link_libraries(mdctrig_python PRIVATE mdctrig::filter mdctrig::link mdctrig::segments)
# The interpreter may have loaded an older C++ runtime already, as it does for pandas. So the module has a runtime of
# its own, and hides it. An exception that passed between the two would be miscounted by both, so the module links no
# C++ library that throws or catches ours: it does without TBB, and pip compiles fmt into it.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };\n")
target_link_options(mdctrig_python PRIVATE -static-libstdc++ LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
set_target_properties(nanobind-static PROPERTIES COMPILE_WARNING_AS_ERROR OFF EXPORT_COMPILE_COMMANDS OFF)

set(package ${PROJECT_BINARY_DIR}/python/mdctrig)
set_target_properties(mdctrig_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/mdctrig mdctrig/*.py mdctrig/*.pyi mdctrig/py.typed)
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/mdctrig/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS mdctrig_python DESTINATION mdctrig COMPONENT python)
endif()
