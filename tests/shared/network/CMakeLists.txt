mdctrig_test(network SOURCES network_test.cpp LINK mdctrig::network mdctrig::library)
