mdctrig_library(training
  SOURCES hard_cases.cpp hard_cases/faults.cpp hard_cases/short_tracks.cpp hard_case_floors.cpp levels.cpp
          overlapping_backgrounds.cpp sample.cpp score.cpp threshold.cpp
  PUBLIC mdctrig::filter mdctrig::retention mdctrig::simulation)
