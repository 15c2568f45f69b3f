# The shipped library is part of each program, so that none has to find it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS stcf.tpl)
file(READ stcf.tpl shipped_hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," shipped_bytes "${shipped_hex}")
configure_file(shipped.cpp.in shipped.cpp @ONLY)

mdctrig_library(library SOURCES library.cpp library_blob.cpp library_csv.cpp redundancy.cpp
                                ${CMAKE_CURRENT_BINARY_DIR}/shipped.cpp
                PUBLIC mdctrig::chamber)
