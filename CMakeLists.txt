cmake_minimum_required(VERSION 3.25)
project(mdctrig VERSION 1.1.0 LANGUAGES CXX DESCRIPTION "Track-segment trigger for drift chambers")

option(MDCTRIG_CUDA "Build the CUDA matcher if the toolkit is found" ON)
option(MDCTRIG_TRAINER "Build mdctrig-train, which needs LibTorch" ON)
option(MDCTRIG_PYTHON "Build the Python package if nanobind is found" ON)
option(MDCTRIG_TESTS "Build the tests and benchmarks" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")  # Assertions stay on: none is in a loop over hits.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# GCC 12 reports overlaps inside std::string that cannot happen (GCC bug 105329).
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-fno-semantic-interposition>"
                    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>")
add_compile_definitions(MDCTRIG_VERSION="${PROJECT_VERSION}")

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Targets.cmake)

add_subdirectory(shared)
add_subdirectory(daemon)

add_subdirectory(tools)
if(MDCTRIG_TRAINER)
  add_subdirectory(trainer)
endif()

include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(MDCTRIG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
