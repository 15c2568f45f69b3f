#include "commands.hpp"
#include "mdctrig/calibration/calibration.hpp"
#include "mdctrig/io/error.hpp"
#include "options.hpp"

namespace mdctrig::cli {
namespace {

struct CalibrateOptions {
  std::string input;
  ReadOptions reading;
  std::string output;
  std::string report;
  double significance = 5;
  bool no_window = false;
};

void calibrate(const CalibrateOptions& options) {
  if (!has_extension(options.output, ".csv"))
    throw Error("{}: the conditions' name must end in .csv", options.output);
  AtomicFile conditions(options.output);
  std::optional<AtomicFile> page;
  if (!options.report.empty()) page.emplace(options.report);

  const Chamber& chamber = options.reading.chamber();
  EventReader reader(options.input, chamber, options.reading);
  const Calibration calibration(reader, chamber, options.significance, !options.no_window);
  conditions.write(conditions_csv(calibration.conditions()));
  if (page) {
    page->write(to_html(calibration.to_page(options.input)));
    page->commit();
  }
  conditions.commit();
  fmt::print("{}", calibration.summary());
}

}  // namespace

void add_calibrate(CLI::App& app) {
  const auto options = std::make_shared<CalibrateOptions>();
  CLI::App& command =
      *app.add_subcommand("calibrate", "Find noisy and dead wires and a time window in raw events");
  add_file_flag(command, "input", options->input, "A .hits or .csv file; it needs no truth")->required();
  add_output_flag(command, "-o,--output", options->output, "The conditions to write, a .csv file")
      ->required();
  add_report_option(command, options->report,
                    "Draw the wire occupancy and the tdc spectrum in this .html page");
  command
      .add_option("--significance", options->significance,
                  "Standard deviations by which a wire must differ from its layer")
      ->check(number_within(1, 30))
      ->capture_default_str();
  command.add_flag("--no-window", options->no_window, "Write no time window");
  add_read_flags(command, options->reading);
  command.callback([options] { calibrate(*options); });
}

}  // namespace mdctrig::cli
