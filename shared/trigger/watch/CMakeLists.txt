mdctrig_library(watch SOURCES track_probe.cpp PUBLIC mdctrig::filter mdctrig::retention)
