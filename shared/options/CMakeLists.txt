mdctrig_library(options PUBLIC mdctrig::filter)
