mdctrig_test(tracking SOURCES matching_test.cpp tracker_test.cpp LINK mdctrig::evaluation mdctrig::simulation)
