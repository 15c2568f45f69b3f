mdctrig_test(match SOURCES conformance_test.cpp LINK mdctrig::match)
