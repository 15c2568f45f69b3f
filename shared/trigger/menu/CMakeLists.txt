mdctrig_library(menu SOURCES expression.cpp expression_parser.cpp line_finder.cpp menu.cpp menu_stage.cpp
                INSTALL expression.hpp line_finder.hpp menu.hpp menu_stage.hpp
                PUBLIC mdctrig::event PRIVATE mdctrig::tracking)
# A fused multiply-add rounds once, so hosts that have it would decide otherwise than those that lack it.
target_compile_options(mdctrig_menu PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math $<$<CONFIG:Release>:-O3>)
# It runs once, and would take longer to optimise than it will ever take to run.
set_source_files_properties(expression_parser.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O0>)
