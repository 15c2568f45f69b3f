mdctrig_test(sample SOURCES sample_test.cpp LINK mdctrig::sample mdctrig::simulation)
