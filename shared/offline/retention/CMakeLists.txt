mdctrig_library(retention SOURCES retention.cpp shared_background.cpp PUBLIC mdctrig::event)
