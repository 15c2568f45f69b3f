cmake_minimum_required(VERSION 4.4)
project(mdctrig VERSION 1.2.0 LANGUAGES CXX DESCRIPTION "Track-segment trigger for drift chambers")

# Clang builds the fuzzers.
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "mdctrig needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} "
                      "${CMAKE_CXX_COMPILER_VERSION}. docs/installing.md says how to get it.")
endif()

option(MDCTRIG_CUDA "Build the CUDA matcher if the toolkit is found" ON)
option(MDCTRIG_TRAINER "Build mdctrig-train, which needs LibTorch" ON)
option(MDCTRIG_PYTHON "Build the Python package if nanobind is found" ON)
option(MDCTRIG_TESTS "Build the tests and benchmarks" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")  # Assertions stay on: none is in a loop over hits.
# Most of a file's compile time goes into the templates of the standard library, fmt and CLI11. So each target's files
# are compiled and linted as one, but for those with options of their own.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers;-fno-semantic-interposition>"
                    "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-c23-extensions>")  # That is `#embed`.
add_compile_definitions(MDCTRIG_VERSION="${PROJECT_VERSION}")

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Runtime.cmake)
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
