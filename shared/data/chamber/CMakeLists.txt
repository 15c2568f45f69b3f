mdctrig_library(chamber SOURCES chamber.cpp geometry_csv.cpp stcf.cpp
                INSTALL chamber.hpp wire.hpp wire_position.hpp
                PUBLIC mdctrig::io PRIVATE mdctrig::table_reading)
