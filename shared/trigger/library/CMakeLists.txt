mdctrig_library(library SOURCES library.cpp library_blob.cpp library_csv.cpp library_file.cpp redundancy.cpp shipped.cpp
                INSTALL library.hpp library_file.hpp
                PUBLIC mdctrig::network PRIVATE mdctrig::event)
