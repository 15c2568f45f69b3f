#include "commands.hpp"
#include "mdctrig/library/library_file.hpp"
#include "options.hpp"
#include "outputs.hpp"

namespace mdctrig::cli {

void add_geometry(CLI::App& app) {
  struct Options {
    std::string library;
    std::string output;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command =
      *app.add_subcommand("geometry", "Write the built-in chamber, or a library's, as a table");
  add_library_option(command, options->library);
  add_output_flag(command, "-o,--output", options->output, "The CSV to write (default: standard output)");
  command.callback([options] {
    const Chamber chamber =
        options->library.empty() ? stcf_chamber() : load_library(options->library).chamber();
    if (write_table(options->output, geometry_csv(chamber))) fmt::print("chamber {}\n", chamber.describe());
  });
}

}  // namespace mdctrig::cli
