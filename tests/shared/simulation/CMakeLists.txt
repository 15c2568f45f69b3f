mdctrig_test(simulation SOURCES transport_test.cpp events_test.cpp LINK mdctrig::simulation)
