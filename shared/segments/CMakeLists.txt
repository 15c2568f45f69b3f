mdctrig_library(segments SOURCES segments.cpp PUBLIC mdctrig::event)
