mdctrig_test(chain SOURCES backends.cpp conformance_test.cpp devices_test.cpp filter_test.cpp stages_test.cpp
                     instruction_sets_test.cpp
             LINK mdctrig::filter)
# The CUDA stages run on the host here, too slowly without this.
set_source_files_properties(backends.cpp PROPERTIES COMPILE_OPTIONS -O1)
