# Builds the daemon and the event files again, with three more lines in the list of hit columns and no other
# change.
set(header ${PROJECT_SOURCE_DIR}/shared/data/event/hit_columns.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)
string(REPLACE "/* End of the hit columns. */" [[
  COLUMN(quality, std::int8_t,   16384, measured) \
  COLUMN(width,   std::uint16_t, 8192,  measured) \
  COLUMN(weight,  double,        32768, truth)]] text "${text}")
file(CONFIGURE OUTPUT include/mdctrig/event/hit_columns.hpp CONTENT "${text}" @ONLY)

find_package(nlohmann_json REQUIRED)
add_executable(mdctrig-more-columns main.cpp ${PROJECT_SOURCE_DIR}/shared/trigger/chain/cuda/absent.cpp)
foreach(part event library chain menu watch filter link daemon)
  get_target_property(folder mdctrig_${part} SOURCE_DIR)
  get_target_property(sources mdctrig_${part} SOURCES)
  list(FILTER sources EXCLUDE REGEX "^cuda/|^http_server|^expression_parser")
  list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
  target_sources(mdctrig-more-columns PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${part})
  get_target_property(libraries mdctrig_${part} LINK_LIBRARIES)
  target_include_directories(mdctrig-more-columns PRIVATE $<TARGET_PROPERTY:mdctrig_${part},INCLUDE_DIRECTORIES>)
  list(FILTER libraries EXCLUDE REGEX "^(mdctrig|CUDA)::")
  target_link_libraries(mdctrig-more-columns PRIVATE ${libraries})
endforeach()
# These libraries do not depend on the hit columns, so they need no second build.
target_link_libraries(mdctrig-more-columns PRIVATE mdctrig::menu mdctrig::network mdctrig::retention mdctrig::table_reading
                                                   mdctrig::tracking)
target_sources(mdctrig-more-columns PRIVATE
               $<TARGET_OBJECTS:mdctrig_daemon,SOURCE_FILES:${PROJECT_SOURCE_DIR}/daemon/http_server.cpp>)
target_include_directories(mdctrig-more-columns BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include ${PROJECT_SOURCE_DIR})
set_target_properties(mdctrig-more-columns PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
                                                      EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD_MODE GROUP)
# The program runs only briefly, so optimising it would only lengthen the build.
target_compile_options(mdctrig-more-columns PRIVATE -O0 -g0)
# Intrinsics need the optimiser. One vector width is enough, since the chain's own suite tests compaction on
# all.
set_source_files_properties(${PROJECT_SOURCE_DIR}/shared/trigger/chain/cpu/kernel.cpp PROPERTIES
  COMPILE_OPTIONS -O1
  COMPILE_DEFINITIONS "HWY_BROKEN_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3|HWY_AVX3_DL)")

# This target exists only to give editors and linters the flags for main.cpp.
add_library(more_columns_main OBJECT EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(more_columns_main PRIVATE mdctrig_daemon)
target_include_directories(more_columns_main PRIVATE ${PROJECT_SOURCE_DIR})
