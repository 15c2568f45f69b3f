mdctrig_library(event SOURCES event_csv.cpp event_reader.cpp event_summary.cpp event_writer.cpp
                              filtered_mark.cpp frame.cpp frame_builder.cpp frame_file.cpp frame_layout.cpp
                              hit_layout.cpp hit_table.cpp seen_events.cpp selection.cpp track_labels.cpp wire_census.cpp
                INSTALL event_csv.hpp event_file.hpp frame.hpp frame_builder.hpp frame_file.hpp hit_columns.hpp
                        hit_layout.hpp limits.hpp number_set.hpp tables.hpp track_columns.hpp track_labels.hpp
                PUBLIC mdctrig::chamber mdctrig::table_reading)
# These have loops over every hit.
set_source_files_properties(event_reader.cpp hit_layout.cpp hit_table.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
