# The shipped libraries are part of each program, so that none has to find them.
foreach(variant "" -timed -templates)
  set(blob shipped/stcf${variant}.tpl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${blob})
  file(READ ${blob} hex HEX)
  file(SIZE ${CMAKE_CURRENT_SOURCE_DIR}/${blob} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND shipped_blobs "{\"shipped${variant}\", {\"${escaped}\", ${size}}},\n")
endforeach()
configure_file(shipped.cpp.in shipped.cpp @ONLY)

mdctrig_library(library SOURCES library.cpp library_blob.cpp library_csv.cpp library_file.cpp redundancy.cpp
                                ${CMAKE_CURRENT_BINARY_DIR}/shipped.cpp
                PUBLIC mdctrig::network)
