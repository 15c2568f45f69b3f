mdctrig_library(chamber SOURCES chamber.cpp geometry_csv.cpp stcf.cpp PUBLIC mdctrig::io)
