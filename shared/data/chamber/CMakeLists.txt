mdctrig_library(chamber SOURCES chamber.cpp drift_relation.cpp geometry_csv.cpp stcf.cpp
                INSTALL chamber.hpp drift_relation.hpp wire.hpp wire_position.hpp
                PUBLIC mdctrig::io PRIVATE mdctrig::table_reading)
