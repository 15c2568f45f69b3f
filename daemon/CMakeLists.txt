pkg_check_modules(systemd REQUIRED IMPORTED_TARGET GLOBAL libsystemd)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)
find_package(nlohmann_json REQUIRED)

# Everything except main is a library, so that tests can run the daemon on a backend of their own.
add_library(mdctrig_daemon STATIC
  background_thread.cpp
  batcher.cpp
  daemon.cpp
  decision_store.cpp
  event_loop.cpp
  http_server.cpp
  log.cpp
  metrics_page.cpp
  monitoring.cpp
  pipeline.cpp
  process.cpp
  reject_folder.cpp
  reload.cpp
  rule_loader.cpp
  settings.cpp
  settings_file.cpp
  tap.cpp
  unwanted_results.cpp
  watch.cpp
  workers.cpp
)
target_link_libraries(mdctrig_daemon
  PUBLIC mdctrig::filter mdctrig::link mdctrig::watch
  PRIVATE mdctrig::options PkgConfig::prometheus PkgConfig::systemd nlohmann_json::nlohmann_json spdlog::spdlog)
# These run seldom, and CLI11, Beast and JSON are slow to optimise.
set_source_files_properties(http_server.cpp monitoring.cpp settings.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O0>)

add_executable(mdctrigd main.cpp)
target_link_libraries(mdctrigd PRIVATE mdctrig_daemon)
