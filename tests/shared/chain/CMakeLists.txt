# The emulated device runs this suite too.
add_library(chain_suite OBJECT backends.cpp conformance_test.cpp devices_test.cpp filter_test.cpp stages_test.cpp
                               instruction_sets_test.cpp)
target_include_directories(chain_suite PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(chain_suite PUBLIC mdctrig::filter GTest::gmock)
target_compile_options(chain_suite PRIVATE $<$<CONFIG:Release>:-O0>)

mdctrig_test(chain LINK chain_suite)
