#include "mdctrig/evaluation/display.hpp"

#include "commands.hpp"
#include "mdctrig/event/event_summary.hpp"
#include "mdctrig/event/selection.hpp"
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
  std::optional<std::uint64_t> event;
  std::optional<std::int64_t> run;
};

/// A frame with the one event that was asked for.
Bytes find_event(const DisplayOptions& options, const Chamber& chamber) {
  ReadOptions reading = options.reading;
  reading.needs_raw = false;
  Selection selection;
  if (options.run) selection.runs = {{*options.run, *options.run}};
  if (options.event) selection.events = {{*options.event, *options.event}};

  EventSummary seen;
  Bytes found;
  for (EventReader reader(options.input, chamber, reading); const auto frame = reader.next();) {
    seen.add(*frame);
    const std::vector<std::size_t> places = selection.find(*frame);
    if (places.empty()) continue;
    if (found.empty()) {
      copy_events(*frame, std::span(places).first(1), content::hit_columns, found);
      if (options.run || !options.event) break;
    } else if (const std::int64_t run = view_frame(found).header.run; run != frame->header.run) {
      throw Error("{} has an event {} in runs {} and {}: choose with --run", options.input, *options.event,
                  run, frame->header.run);
    }
  }
  if (seen.events() == 0) throw Error("{} has no event", options.input);
  if (found.empty())
    throw Error("{} has no event{}{}; it has {}", options.input,
                options.event ? fmt::format(" {}", *options.event) : "",
                options.run ? fmt::format(" in run {}", *options.run) : "", seen.describe_runs());
  return found;
}

void display(const DisplayOptions& options) {
  if (!has_extension(options.output, ".svg"))
    throw Error("{}: the picture's name must end in .svg", options.output);
  const Library library = load_library(options.library);
  // The trigger's output can be drawn without its library.
  const Chamber& chamber = options.library.empty() ? options.reading.chamber() : library.chamber();
  const Bytes input = find_event(options, chamber);
  const Frame event = view_frame(input);

  EventFates fates;
  std::string decided_by;
  const std::uint64_t decision = event.header.decision;
  const Conditions conditions = load_conditions(options.conditions, chamber);
  // An event that the prescale passed has all its hits, and only deciding again shows which the chain kept.
  if (decision != 0 && (event.flags[0] & flag::whole) != flag::passthrough) {
    // A file does not record the field, so its tracks may need the conditions.
    if (!options.conditions.empty() && !event.has(content::tracks))
      throw Error(
          "{} is the trigger's output, and is drawn as it is; to decide again under --conditions, add "
          "--as-raw",
          options.input);
    fates = recorded_fates(chamber, event);
    fates.field_tesla = field_of(chamber, conditions);
    if (event.has(content::tracks) && !fates.field_tesla)
      throw Error("{} has tracks, which can be drawn only in their field; give the --conditions that name it",
                  options.input);
    decided_by =
        fmt::format("chamber {}; as the file records it{}", chamber.describe(),
                    decision == unknown_decision ? "" : fmt::format(", decided by hash {:016x}", decision));
  } else {
    if (chamber.id() != library.chamber().id())
      throw Error("the shipped library is for STCF: give a --library for {}", chamber.describe());
    const auto backend = cpu_backend();
    const Rule rule(*backend, library, conditions,
                    Forward::both.with(field_of(chamber, conditions) ? content::tracks : 0));
    fates = decide_fates(*backend, rule, event, options.reading.as_daemon);
    decided_by = rule.describe();
    if (decision != 0 && decision != unknown_decision && decision != rule.hash() &&
        decision != Rule(*backend, library, conditions).hash())
      throw Error(
          "the event went on whole, so only the --library and --conditions of hash {:016x} can show what was "
          "decided; give those, or --as-raw to decide by others",
          decision);
  }

  AtomicFile file(options.output);
  file.write(draw_event(chamber, fates, decided_by));
  file.commit();
  fmt::print("{}\n{}\n", decided_by, describe(fates));
}

}  // namespace

void add_display(CLI::App& app) {
  const auto options = std::make_shared<DisplayOptions>();
  CLI::App& command = *app.add_subcommand("display", "Draw an event, with what the trigger keeps of it");
  add_file_flag(command, "input", options->input, "A .hits or .csv file")->required();
  command.add_option("--event", options->event, "The event's number (default: the first in the file)")
      ->check([](const std::string& given) { return given.starts_with('-') ? "it is negative" : ""; });
  command.add_option("--run", options->run, "Its run, if the file has that number in several");
  add_output_flag(command, "-o,--output", options->output, "An .svg file")->required();
  add_library_option(command, options->library);
  add_conditions_option(command, options->conditions);
  add_read_flags(command, options->reading);
  add_as_raw_flag(command, options->reading);
  add_as_daemon_flag(command, options->reading);
  command.callback([options] { display(*options); });
}

}  // namespace mdctrig::cli
