mdctrig_library(sample SOURCES levels.cpp overlapping_backgrounds.cpp retention.cpp sample.cpp score.cpp
                               shared_background.cpp threshold.cpp
                PUBLIC mdctrig::filter)
