mdctrig_library(calibration SOURCES calibration.cpp faulty_wires.cpp time_window.cpp
                PUBLIC mdctrig::event mdctrig::plot)
