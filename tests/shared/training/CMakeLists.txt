mdctrig_test(training SOURCES sample_test.cpp LINK mdctrig::training mdctrig::simulation)
