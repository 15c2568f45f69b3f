mdctrig_library(calibration SOURCES calibration.cpp faulty_wires.cpp time_window.cpp
                PUBLIC mdctrig::chain mdctrig::event mdctrig::plot)
