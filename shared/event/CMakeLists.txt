mdctrig_library(event SOURCES event_csv.cpp event_file.cpp frame.cpp frame_builder.cpp PUBLIC mdctrig::chamber)
