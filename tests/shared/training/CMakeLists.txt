mdctrig_test(training SOURCES hard_cases_test.cpp sample_test.cpp LINK mdctrig::training mdctrig::simulation)
target_compile_definitions(training_test PRIVATE STORED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/../stored")
