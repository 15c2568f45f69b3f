mdctrig_library(stream SOURCES recorder.cpp replay.cpp PUBLIC mdctrig::event)
