mdctrig_library(recording
  SOURCES csv_journal.cpp csv_sink.cpp frame_sink.cpp recorder.cpp replay.cpp stored_events.cpp
  PUBLIC mdctrig::event)
