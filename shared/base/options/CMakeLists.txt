mdctrig_library(options PUBLIC mdctrig::io)
