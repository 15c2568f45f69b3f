#include "mdctrig/evaluation/display.hpp"

#include "commands.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/frame_builder.hpp"
#include "mdctrig/filter/filter.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/library/library_file.hpp"
#include "options.hpp"

namespace mdctrig::cli {
namespace {

struct DisplayOptions {
  std::string input;
  ReadOptions reading{.reads_truth = true};
  std::string library;
  std::string conditions;
  std::string output;
  std::uint64_t event = 0;
  std::optional<std::int64_t> run;
};

/// A frame with the one event that was asked for.
Bytes find_event(const DisplayOptions& options, const Chamber& chamber) {
  EventReader reader(options.input, chamber, options.reading);
  FrameBuilder builder({}, 1);
  Bytes found;
  while (const auto frame = reader.next()) {
    const auto number = std::ranges::find(frame->numbers, options.event);
    if (number == frame->numbers.end() || (options.run && *options.run != frame->header.run)) continue;
    if (found.empty()) {
      builder.add(*frame, number - frame->numbers.begin(), found);
      if (options.run) break;
    } else if (const std::int64_t run = view_frame(found).header.run; run != frame->header.run) {
      throw Error("{} has an event {} in runs {} and {}: choose with --run", options.input, options.event,
                  run, frame->header.run);
    }
  }
  if (found.empty())
    throw Error("{} has no event {}{}", options.input, options.event,
                options.run ? fmt::format(" in run {}", *options.run) : "");
  return found;
}

void display(const DisplayOptions& options) {
  if (!has_extension(options.output, ".svg"))
    throw Error("{}: the picture's name must end in .svg", options.output);
  const Library library = load_library(options.library);
  const auto backend = cpu_backend();
  const Rule rule(*backend, library, load_conditions(options.conditions, library.chamber()));
  const Bytes input = find_event(options, rule.chamber());
  const Frame in = view_frame(input);
  Bytes output;
  const FilterStatistics total = Filter(*backend, rule.chamber()).run(rule, {&in, 1}, output);

  AtomicFile file(options.output);
  file.write(draw_event(rule, in, view_frame(output), 0));
  file.commit();
  fmt::print("{}\nrun {}, event {}: {} hits, {} kept, {} segments\n", rule.describe(), in.header.run,
             options.event, total.hits, total.kept_hits, total.segments);
}

}  // namespace

void add_display(CLI::App& app) {
  const auto options = std::make_shared<DisplayOptions>();
  CLI::App& command = *app.add_subcommand("display", "Draw an event, with what the trigger keeps of it");
  add_file_flag(command, "input", options->input, "A .hits or .csv file")->required();
  command.add_option("--event", options->event, "The event's number")
      ->required()
      ->check([](const std::string& given) { return given.starts_with('-') ? "it is negative" : ""; });
  command.add_option("--run", options->run, "Its run, if the file has that number in several");
  add_output_flag(command, "-o,--output", options->output, "An .svg file")->required();
  add_library_option(command, options->library);
  add_conditions_option(command, options->conditions);
  add_read_flags(command, options->reading);
  command.callback([options] { display(*options); });
}

}  // namespace mdctrig::cli
