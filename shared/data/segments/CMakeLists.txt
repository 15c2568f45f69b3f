mdctrig_library(segments SOURCES segments.cpp INSTALL segments.hpp PUBLIC mdctrig::event)
