# A library links only those above it.
foreach(library
    base/io base/table_reading base/options base/plot
    data/chamber data/event data/segments
    trigger/network trigger/library trigger/chain trigger/tracking trigger/menu trigger/filter
    trigger/retention trigger/watch
    transport/link transport/recording
    offline/simulation offline/training offline/evaluation offline/calibration)
  add_subdirectory(${library})
endforeach()
