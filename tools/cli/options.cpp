#include "options.hpp"

#include "mdctrig/io/parallel.hpp"

namespace mdctrig::cli {
namespace {

/// An empty path means the default further down, but from a script it means an unset variable.
CLI::Option* add_path(CLI::App& command, const char* name, std::string& path, const char* help) {
  return command.add_option(name, path, help)->type_name("FILE")->check([](const std::string& given) {
    return given.empty() ? "the file name is empty" : "";
  });
}

}  // namespace

CLI::Option* add_geometry_option(CLI::App& command, std::string& path) {
  return add_path(command, "--geometry", path, "The chamber's geometry CSV (default: STCF)");
}

CLI::Option* add_library_option(CLI::App& command, std::string& path) {
  return add_path(command, "--library", path,
                  "A .tpl library, which names its chamber (default: the shipped one)");
}

CLI::Option* add_conditions_option(CLI::App& command, std::string& path) {
  return add_path(command, "--conditions", path, "A CSV of noisy and dead wires, time window and prescale");
}

CLI::Option* add_backend_option(CLI::App& command, std::string& name) {
  name = "auto";
  return command.add_option("--backend", name, "The matcher: auto, cuda, cpu or reference")
      ->capture_default_str();
}

CLI::Option* add_threads_option(CLI::App& command, unsigned& threads) {
  threads = available_cores();
  return command.add_option("--threads", threads, "Threads to use (default: one a core)")
      ->check(CLI::Range(1, 1024));
}

}  // namespace mdctrig::cli
