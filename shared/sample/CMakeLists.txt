mdctrig_library(sample SOURCES retention.cpp sample.cpp score.cpp shared_background.cpp PUBLIC mdctrig::filter)
