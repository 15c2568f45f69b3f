add_subdirectory(cli)
if(MDCTRIG_PYTHON)
  add_subdirectory(python)
endif()
if(MDCTRIG_TESTS)
  add_subdirectory(benchmarks)
endif()

# The examples are built against the installed tree, by a test. This only tells editors and linters their flags.
add_library(examples OBJECT EXCLUDE_FROM_ALL examples/consumer.cpp examples/in_process.cpp examples/producer.cpp)
set_target_properties(examples PROPERTIES UNITY_BUILD OFF)
target_link_libraries(examples PRIVATE mdctrig::filter mdctrig::link)
