#include <cerrno>
#include <cstdio>
#include <system_error>

#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "mdctrig/io/file.hpp"
#include "mdctrig/options/flags.hpp"

int main(int argc, char** argv) try {
  mdctrig::remove_drafts_on_interrupt();
  CLI::App app("Tools for the mdctrig drift-chamber trigger.", "mdctrig");
  app.set_version_flag("--version", "mdctrig " MDCTRIG_VERSION);
  app.require_subcommand(0, 1);
  using namespace mdctrig::cli;
  add_calibrate(app);
  add_convert(app);
  add_display(app);
  add_efficiency(app);
  add_evaluate(app);
  add_geometry(app);
  add_info(app);
  add_keygen(app);
  add_library(app);
  add_match(app);
  add_receive(app);
  add_send(app);
  add_simulate(app);
  add_status(app);
  add_tap(app);
  if (!mdctrig::parse_flags(app, argc, argv)) return 0;
  if (app.get_subcommands().empty()) throw CLI::RequiredError("a subcommand (see --help)");
  // For `library export` and `evaluate` it is the result, and `exit` would hide a failure to write it.
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "mdctrig: %s\n", error.what());
  return 1;
}
