mdctrig_test(link SOURCES link_test.cpp LINK mdctrig::link)
