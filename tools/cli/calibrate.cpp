#include <filesystem>

#include "commands.hpp"
#include "mdctrig/calibration/calibration.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"
#include "options.hpp"

namespace mdctrig::cli {
namespace {

struct CalibrateOptions {
  std::string input;
  ReadOptions reading;
  std::string output;
  std::string report;
  double significance = 5;
  bool window = false;
  bool no_window = false;
  std::optional<double> field;
  std::optional<double> counts_per_ns;
  bool no_drift = false;
};

Conditions conditions_to_update(std::string_view text, const std::string& path, const Chamber& chamber) try {
  return parse_conditions(text, path, chamber);
} catch (const Error& error) {
  throw Error("{}; mend that file, so that its rows can be kept, or choose another name", error.what());
}

void calibrate(const CalibrateOptions& options) {
  if (!has_extension(options.output, ".csv"))
    throw Error("{}: the conditions' name must end in .csv", options.output);
  AtomicFile conditions(options.output);
  std::optional<AtomicFile> page;
  if (!options.report.empty()) page.emplace(options.report);

  const Chamber& chamber = options.reading.chamber();
  const bool exists =
      std::filesystem::is_regular_file(options.output) && !std::filesystem::is_empty(options.output);
  const Bytes file = exists ? read_file(options.output, max_conditions_bytes) : Bytes();
  const std::string text = exists ? std::string(as_text(file)) : conditions_csv({});
  const Conditions before = conditions_to_update(text, options.output, chamber);
  EventReader reader(options.input, chamber, options.reading);
  Conditions known = before;
  if (options.field) known.field_tesla = options.field;
  const std::optional field = field_of(chamber, known);
  std::optional<DriftSettings> drift;
  if (field && !options.no_drift)
    drift = {*field, drift_of(chamber, before),
             options.counts_per_ns.value_or(before.drift ? std::abs(before.drift->tdc_per_ns) : 1)};
  const Calibration calibration(reader, chamber, options.significance, options.window, drift);
  Conditions after = calibration.update(known);
  if (options.no_window) after.remove_time_window();
  conditions.write(edit_conditions(text, options.output, chamber, after));
  if (page) {
    page->write(to_html(calibration.to_page(options.input)));
    page->commit();
  }
  conditions.commit();
  fmt::print("{}", calibration.summary());
  if (!field && !options.no_drift && calibration.has_times())
    fmt::print("No drift relation: it is learned from tracks, which need the --field.\n");
  if (exists) fmt::print("In {}:\n{}", printable(options.output), describe_changes(before, after));
}

}  // namespace

void add_calibrate(CLI::App& app) {
  const auto options = std::make_shared<CalibrateOptions>();
  CLI::App& command = *app.add_subcommand(
      "calibrate", "Find noisy and dead wires, and learn the drift relation, from raw events");
  add_file_flag(command, "input", options->input, "A .hits or .csv file; it needs no truth")->required();
  add_output_flag(command, "-o,--output", options->output, "The conditions to write or update, a .csv file")
      ->required();
  add_report_option(command, options->report,
                    "Draw the wire occupancy, the tdc spectrum and the drift relation in this .html page");
  command
      .add_option("--significance", options->significance,
                  "Standard deviations by which a wire must differ from its layer")
      ->check(number_within(1, 30))
      ->capture_default_str();
  command.add_flag("--window", options->window, "Also find a time window, which costs signal");
  command.add_flag("--no-window", options->no_window, "Remove the time window that the file has")
      ->excludes("--window");
  command
      .add_option("--field", options->field,
                  "The magnetic field in tesla (default: the file's, or 1 for STCF)")
      ->check(number_within(-max_field_tesla, max_field_tesla));
  command
      .add_option("--tdc-per-ns", options->counts_per_ns,
                  "The counts of tdc in a ns, so that t0_ns is in ns (default: the file's, or 1)")
      ->check(number_within(0.001, 1000));
  command.add_flag("--no-drift", options->no_drift, "Learn no drift relation")->excludes("--tdc-per-ns");
  add_read_flags(command, options->reading);
  command.callback([options] { calibrate(*options); });
}

}  // namespace mdctrig::cli
