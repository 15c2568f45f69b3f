#include <chrono>
#include <ranges>

#include "commands.hpp"
#include "mdctrig/filter/filter_file.hpp"
#include "mdctrig/filter/forward_flag.hpp"
#include "mdctrig/library/library_file.hpp"
#include "options.hpp"
#include "outputs.hpp"

namespace mdctrig::cli {
namespace {

struct MatchOptions {
  std::string input;
  ReadOptions reading;
  std::string library;
  std::string conditions;
  std::string menu;
  std::string backend;
  unsigned threads = 0;
  std::optional<Forward> forward;
  OutputPaths outputs;
};

void match(const MatchOptions& options) {
  const std::uint16_t wanted = options.outputs.results.content();
  const Forward forward = options.forward.value_or(Forward::both.with(wanted)).with(wanted & content::lines);
  if (const std::uint16_t lacking = wanted & ~forward.content())
    throw Error("--forward leaves nothing for {}", result_table_names(lacking, "--"));
  const Library library = load_library(options.library);
  const auto [backend, description] = choose_backend(options.backend, library);
  const Rule rule(*backend, library, load_conditions(options.conditions, library.chamber()), forward,
                  load_menu(options.menu));

  const auto start = std::chrono::steady_clock::now();
  EventWriter outputs(options.outputs.events, options.outputs.results);
  const FilterStatistics total =
      filter_file(options.input, *backend, rule, options.threads,
                  {.in_order = [&](const Frame&, const Frame& out) { outputs.write(out); }}, options.reading,
                  rule.forward());
  outputs.commit();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  fmt::print("{}\nbackend {}\n", rule.describe(), description);
  fmt::print(
      "{} events, {} hits, {} kept, {} segments, in {:.3f} s; matching took {:.6f} s over all threads\n",
      total.events, total.hits, total.kept_hits, total.segments, elapsed.count(),
      std::chrono::duration<double>(total.matching).count());
  if (rule.tracking())
    fmt::print("{} tracks, {} of them fitted with drift times; tracking took {:.6f} s over all threads\n",
               total.tracks, total.timed_tracks, std::chrono::duration<double>(total.tracking).count());
  if (!rule.menu().empty())
    fmt::print("{} events accepted, {} rejected\n", total.events - total.rejected, total.rejected);
  for (const auto [line, count] : std::views::zip(rule.menu().lines, total.lines))
    fmt::print("  line {}: holds for {} events, and accepts {}\n", line.name, count.held, count.accepted);
  print_events_without_rows(outputs.events_without_rows());
  if (total.passthrough > 0)
    fmt::print("{} events went on whole by the prescale, with {} hits that the chain dropped\n",
               total.passthrough, total.spared_hits);
  const auto warn = [](std::uint64_t events, std::string_view why) {
    if (events > 0) fmt::print(stderr, "mdctrig: {} events {}, and went on whole and flagged\n", events, why);
  };
  warn(total.unjudged - total.lacking_columns, "have a wire that the chamber lacks");
  warn(total.lacking_columns,
       fmt::format("lack a column that the library needs ({})", hit_column_names(library.columns())));
  if (total.past_limit > 0)
    fmt::print(stderr, "mdctrig: {} events are past the tracker's limits, and have no tracks\n",
               total.past_limit);
}

}  // namespace

void add_match(CLI::App& app) {
  const auto options = std::make_shared<MatchOptions>();
  CLI::App& command = *app.add_subcommand("match", "Filter an event file, exactly as the daemon would");
  add_file_flag(command, "input", options->input, "A .hits or .csv file")->required();
  options->outputs.add_options(command);
  add_library_option(command, options->library);
  add_conditions_option(command, options->conditions);
  add_menu_option(command, options->menu);
  add_forward_flag(command, options->forward);
  add_backend_option(command, options->backend);
  add_threads_option(command, options->threads);
  add_read_flags(command, options->reading);
  add_as_raw_flag(command, options->reading);
  add_as_daemon_flag(command, options->reading);
  command.callback([options] { match(*options); });
}

}  // namespace mdctrig::cli
