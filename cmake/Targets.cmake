# Headers are named "mdctrig/<library>/<file>" here, as in the installed tree.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/shared ${PROJECT_BINARY_DIR}/include/mdctrig SYMBOLIC)

# mdctrig_library(NAME [SOURCES ...] [PUBLIC ...] [PRIVATE ...]) makes the library mdctrig::NAME, of these sources and
# the headers under shared/NAME.
function(mdctrig_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  if(arg_SOURCES)
    add_library(mdctrig_${name} STATIC ${arg_SOURCES})
    target_link_libraries(mdctrig_${name} PRIVATE ${arg_PRIVATE})
    set(scope PUBLIC)
  else()
    add_library(mdctrig_${name} INTERFACE)
    set(scope INTERFACE)
  endif()
  add_library(mdctrig::${name} ALIAS mdctrig_${name})
  set_target_properties(mdctrig_${name} PROPERTIES EXPORT_NAME ${name})
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_BINARY_DIR}/include/mdctrig/${name}/*.hpp)
  target_sources(mdctrig_${name} ${scope} FILE_SET HEADERS BASE_DIRS ${PROJECT_BINARY_DIR}/include FILES ${headers})
  target_compile_features(mdctrig_${name} ${scope} cxx_std_23)
  target_link_libraries(mdctrig_${name} ${scope} ${arg_PUBLIC})
  set_property(GLOBAL APPEND PROPERTY MDCTRIG_LIBRARIES mdctrig_${name})
endfunction()

# mdctrig_test(NAME [SOURCES ...] LINK ... [PREFIX P] [FILTER F] [ENVIRONMENT NAME=VALUE]) makes the GoogleTest program
# NAME_test. CTest runs those of its tests that the filter takes, with the prefix before their names.
function(mdctrig_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PREFIX;FILTER;ENVIRONMENT" "SOURCES;LINK")
  add_executable(${name}_test ${arg_SOURCES})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_test PRIVATE ${arg_LINK} GTest::gmock_main)
  # Test bodies are quick, so compiling them is what takes the time.
  target_compile_options(${name}_test PRIVATE $<$<CONFIG:Release>:-O0>)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       TEST_PREFIX "${arg_PREFIX}" TEST_FILTER "${arg_FILTER}"
                       PROPERTIES ENVIRONMENT_MODIFICATION RC_PARAMS=set:seed=1 ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()
