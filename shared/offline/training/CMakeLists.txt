mdctrig_library(training SOURCES levels.cpp overlapping_backgrounds.cpp sample.cpp score.cpp threshold.cpp
                PUBLIC mdctrig::filter mdctrig::retention)
