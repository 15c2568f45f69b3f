add_subdirectory(cli)
if(MDCTRIG_TESTS)
  add_subdirectory(benchmarks)
endif()
