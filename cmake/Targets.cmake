# mdctrig_library(NAME [SOURCES ...] [INSTALL HEADER...] [PUBLIC ...] [PRIVATE ...]) makes the library mdctrig::NAME
# from the current folder. Its headers are named "mdctrig/NAME/FILE", and only a target that links it can include them.
# If INSTALL is given, the library is installed with those headers. List the headers that the manual and the
# examples use, directly or through other headers.
function(mdctrig_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;INSTALL;PUBLIC;PRIVATE")
  set(target mdctrig_${name})
  if(arg_SOURCES)
    add_library(${target} STATIC ${arg_SOURCES})
    target_link_libraries(${target} PRIVATE ${arg_PRIVATE})
    set(scope PUBLIC)
  else()
    add_library(${target} INTERFACE)
    set(scope INTERFACE)
  endif()
  add_library(mdctrig::${name} ALIAS ${target})
  target_compile_features(${target} ${scope} cxx_std_23)
  target_link_libraries(${target} ${scope} ${arg_PUBLIC})

  set(include ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include}/mdctrig)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include}/mdctrig/${name} SYMBOLIC)
  list(TRANSFORM arg_INSTALL PREPEND ${include}/mdctrig/${name}/)
  target_sources(${target} ${scope} FILE_SET HEADERS BASE_DIRS ${include} FILES ${arg_INSTALL})
  if(arg_INSTALL)
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    set_property(GLOBAL APPEND PROPERTY MDCTRIG_INSTALLED_LIBRARIES ${target})
  endif()
endfunction()

# mdctrig_test(NAME [SOURCES ...] LINK ... [PREFIX P] [FILTER F] [ENVIRONMENT NAME=VALUE]) makes the GoogleTest program
# NAME_test. CTest runs the tests that match FILTER, and puts PREFIX before their names.
function(mdctrig_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PREFIX;FILTER;ENVIRONMENT" "SOURCES;LINK")
  add_executable(${name}_test ${arg_SOURCES})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_test PRIVATE ${arg_LINK} GTest::gmock_main)
  # The tests run quickly, so optimising them would only lengthen the build.
  target_compile_options(${name}_test PRIVATE $<$<CONFIG:Release>:-O0>)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       TEST_PREFIX "${arg_PREFIX}" TEST_FILTER "${arg_FILTER}"
                       PROPERTIES ENVIRONMENT_MODIFICATION RC_PARAMS=set:seed=1 ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()
