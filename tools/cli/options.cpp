#include "options.hpp"

#include <oneapi/tbb/task_arena.h>

namespace mdctrig::cli {

CLI::Option* add_library_option(CLI::App& command, std::string& path) {
  return add_file_flag(command, "--library", path,
                       "A .tpl library, which names its chamber, or shipped (the default), shipped-timed or "
                       "shipped-templates");
}

CLI::Option* add_conditions_option(CLI::App& command, std::string& path) {
  return add_file_flag(command, "--conditions", path,
                       "A CSV of noisy and dead wires, time window, prescale, field and drift relation");
}

CLI::Option* add_menu_option(CLI::App& command, std::string& path) {
  return add_file_flag(command, "--menu", path,
                       "A CSV of lines that accept events; without one, no event is rejected");
}

CLI::Option* add_backend_option(CLI::App& command, std::string& name) {
  name = "auto";
  return command.add_option("--backend", name, "Where the chain runs: auto, cuda, cpu or reference")
      ->capture_default_str();
}

CLI::Option* add_report_option(CLI::App& command, std::string& path, const std::string& help) {
  return add_output_flag(command, "--report", path, help)->check([](const std::string& given) {
    return has_extension(given, ".html") ? "" : "the page's name must end in .html";
  });
}

CLI::Option* add_threads_option(CLI::App& command, unsigned& threads) {
  threads = tbb::this_task_arena::max_concurrency();
  return command.add_option("--threads", threads, "Threads to use (default: one a core)")
      ->check(CLI::Range(1, 1024));
}

}  // namespace mdctrig::cli
