mdctrig_test(evaluation SOURCES hit_counts_test.cpp LINK mdctrig::evaluation PkgConfig::hwy)
