// Options that several subcommands share.
#pragma once

#include <string>

#include "mdctrig/event/read_flags.hpp"
#include "mdctrig/filter/filter.hpp"

namespace mdctrig::cli {

/// --library; give the result to `load_library`.
CLI::Option* add_library_option(CLI::App& command, std::string& path);
/// --conditions; give the result to `load_conditions`.
CLI::Option* add_conditions_option(CLI::App& command, std::string& path);
/// --menu; give the result to `load_menu`.
CLI::Option* add_menu_option(CLI::App& command, std::string& path);
/// --backend, which it sets to "auto".
CLI::Option* add_backend_option(CLI::App& command, std::string& name);
/// --report, an .html page to write.
CLI::Option* add_report_option(CLI::App& command, std::string& path, const std::string& help);
/// --threads, which it sets to the cores available.
CLI::Option* add_threads_option(CLI::App& command, unsigned& threads);

}  // namespace mdctrig::cli
