mdctrig_test(core SOURCES io/file_test.cpp table_reading/csv_test.cpp chamber/chamber_test.cpp
                          event/event_file_test.cpp event/frame_test.cpp event/hit_table_test.cpp
                          library/library_test.cpp chain/conditions_test.cpp recording/recording_test.cpp
             LINK mdctrig::filter mdctrig::recording rapidcheck)
target_compile_definitions(core_test PRIVATE STORED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/stored")
add_subdirectory(chain)
add_subdirectory(evaluation)
add_subdirectory(tracking)
add_subdirectory(training)
add_subdirectory(network)
