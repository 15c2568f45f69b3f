add_library(fuzz_targets OBJECT checks.cpp files.cpp link.cpp settings.cpp)
target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC mdctrig_daemon)
target_compile_options(fuzz_targets PRIVATE $<$<CONFIG:Release>:-O0>)

mdctrig_test(fuzz SOURCES replay_test.cpp LINK fuzz_targets)
target_compile_definitions(fuzz_test PRIVATE CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")

# The fuzzer links only under the fuzz preset.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
