mdctrig_library(calibration SOURCES calibration.cpp drift_calibration.cpp drift_estimate.cpp drift_sample.cpp
                                    faulty_wires.cpp time_window.cpp
                PUBLIC mdctrig::chain mdctrig::event mdctrig::plot mdctrig::tracking)
