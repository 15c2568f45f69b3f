#include "mdctrig/evaluation/efficiency.hpp"

#include "commands.hpp"
#include "mdctrig/library/library_file.hpp"
#include "options.hpp"

namespace mdctrig::cli {
namespace {

struct EfficiencyOptions {
  std::string input;
  std::string library;
  std::string conditions;
  EvaluationSettings settings{.reading = {}};
  bool json = false;
};

void efficiency(const EfficiencyOptions& options) {
  const Library library = load_library(options.library);
  const Efficiency result = measure_efficiency(
      options.input, library, load_conditions(options.conditions, library.chamber()), options.settings);
  fmt::print("{}", options.json ? result.json() : result.text());
}

}  // namespace

void add_efficiency(CLI::App& app) {
  const auto options = std::make_shared<EfficiencyOptions>();
  CLI::App& command = *app.add_subcommand(
      "efficiency", "Measure the share of tracks' hits that the trigger keeps, in raw events without truth");
  add_file_flag(command, "input", options->input, "A .hits or .csv file of raw events")->required();
  add_library_option(command, options->library);
  add_conditions_option(command, options->conditions);
  command.add_flag("--json", options->json, "Print every figure as JSON");
  add_threads_option(command, options->settings.threads);
  add_read_flags(command, options->settings.reading);
  command.callback([options] { efficiency(*options); });
}

}  // namespace mdctrig::cli
