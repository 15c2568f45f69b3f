pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-pull)

# All but main, so that tests can run the daemon on a backend of their own.
add_library(mdctrig_daemon STATIC
  batcher.cpp
  daemon.cpp
  metrics_server.cpp
  pipeline.cpp
  reject_folder.cpp
  reload.cpp
  service.cpp
  settings.cpp
  settings_file.cpp
  workers.cpp
)
target_link_libraries(mdctrig_daemon
  PUBLIC mdctrig::filter mdctrig::link
  PRIVATE PkgConfig::prometheus PkgConfig::systemd spdlog::spdlog)
# It runs once, and CLI11 is slow to optimise.
set_source_files_properties(settings.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O0>)

add_executable(mdctrigd main.cpp)
target_link_libraries(mdctrigd PRIVATE mdctrig_daemon)
