mdctrig_test(link SOURCES link_test.cpp sequence_tracker_test.cpp LINK mdctrig::link)
