mdctrig_library(event SOURCES event_csv.cpp event_reader.cpp event_summary.cpp event_writer.cpp
                              filtered_mark.cpp frame.cpp frame_builder.cpp frame_file.cpp hit_layout.cpp
                              hit_table.cpp seen_events.cpp selection.cpp track_labels.cpp wire_census.cpp
                PUBLIC mdctrig::chamber)
# These have loops over every hit.
set_source_files_properties(event_reader.cpp hit_layout.cpp hit_table.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
