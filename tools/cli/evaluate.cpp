#include "commands.hpp"
#include "mdctrig/evaluation/report.hpp"
#include "mdctrig/filter/forward_flag.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/library/library_file.hpp"
#include "options.hpp"

namespace mdctrig::cli {
namespace {

struct EvaluateOptions {
  std::string input;
  std::vector<std::string> libraries{std::string(shipped_name)};
  std::string conditions;
  std::string menu;
  std::string backend;
  EvaluationSettings settings;
  bool no_tracks = false;
  bool json = false;
  std::string report;
};

void evaluate_libraries(const EvaluateOptions& options) {
  // All are read first, so that a mistake in the last one costs no time.
  std::vector<Report> reports;
  for (const std::string& name : options.libraries) {
    reports.push_back({name, load_library(name)});
    if (reports.back().library.chamber().id() != reports[0].library.chamber().id())
      throw Error("{} and {} are for different chambers", reports[0].name, name);
  }
  if ((reports.size() > 1 || !options.report.empty()) && std::filesystem::is_other(options.input))
    throw Error(
        "{} can be read only once, but --report and each further --library read it again; give a file",
        options.input);
  const Menu menu = load_menu(options.menu);
  EvaluationSettings settings = options.settings;
  if (!menu.empty()) settings.forward = settings.forward.with(content::lines);
  std::optional<AtomicFile> page;
  if (!options.report.empty()) page.emplace(options.report);
  for (Report& report : reports) {
    const auto backend = choose_backend(options.backend, report.library).backend;
    const Conditions conditions = load_conditions(options.conditions, report.library.chamber());
    const bool find_tracks = !options.no_tracks && field_of(report.library.chamber(), conditions);
    const Rule rule(*backend, report.library, conditions,
                    options.settings.forward.with(find_tracks ? content::tracks : 0), menu);
    if (!options.conditions.empty()) report.conditions = rule.conditions().describe();
    report.evaluation = evaluate(options.input, *backend, rule, settings);
    if (page) report.curve = threshold_curve(options.input, *backend, rule, options.settings.reading);
  }
  if (page) {
    page->write(report_html(reports, options.input));
    page->commit();
  }
  fmt::print("{}", options.json ? report_json(reports) : report_text(reports));
}

}  // namespace

void add_evaluate(CLI::App& app) {
  const auto options = std::make_shared<EvaluateOptions>();
  CLI::App& command = *app.add_subcommand(
      "evaluate", "Measure what libraries keep and reject in an event file, and how well tracks are found");
  add_file_flag(command, "input", options->input, "A .hits or .csv file")->required();
  add_file_flag(command, "--library", options->libraries,
                "A .tpl library, shipped, shipped-timed or shipped-templates; repeat it to compare several")
      ->allow_extra_args(false)
      ->capture_default_str();
  command.add_flag("--json", options->json, "Print every figure as JSON");
  command.add_flag("--no-tracks", options->no_tracks,
                   "Leave out track finding, which takes most of the time");
  command.add_flag("--by-template", options->settings.by_template,
                   "List how often each template fires, and what it alone keeps");
  command.add_flag("--clusters", options->settings.clusters,
                   "Also measure the sizes of the background's clusters");
  command
      .add_option("--pt-edges", options->settings.pt_edges,
                  "The edges between pT intervals, in MeV/c, with commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->capture_default_str();
  add_report_option(command, options->report, "Also write a page of plots, an .html file");
  add_forward_flag(command, options->settings.forward);
  add_conditions_option(command, options->conditions);
  add_menu_option(command, options->menu)->excludes("--no-tracks");
  add_backend_option(command, options->backend);
  add_threads_option(command, options->settings.threads);
  add_read_flags(command, options->settings.reading);
  add_as_daemon_flag(command, options->settings.reading);
  command.callback([options] { evaluate_libraries(*options); });
}

}  // namespace mdctrig::cli
