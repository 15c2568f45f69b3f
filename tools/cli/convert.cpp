#include "commands.hpp"
#include "mdctrig/event/event_summary.hpp"
#include "mdctrig/event/read_flags.hpp"
#include "mdctrig/event/seen_events.hpp"
#include "mdctrig/event/selection.hpp"
#include "outputs.hpp"

namespace mdctrig::cli {
namespace {

struct ConvertOptions {
  std::vector<std::string> inputs;
  ReadOptions reading{.needs_raw = false};
  Selection selection;
  bool wires_only = false;
  OutputPaths outputs;
};

class Conversion {
 public:
  explicit Conversion(const ConvertOptions& options)
      : options_(options), outputs_(options.outputs.events, options.outputs.results) {}

  void add(const std::string& path) {
    for (EventReader reader(path, options_.reading.for_one_of(options_.inputs, path));
         const auto frame = reader.next();) {
      if (const std::uint16_t lacking = options_.outputs.results.content() & ~frame->header.content)
        throw Error("{} has no {} to write; `mdctrig match` finds them", path, result_table_names(lacking));
      read_.add(*frame);
      if (read_.chambers.size() > 1)
        throw Error("{} has events of another chamber than those before them", path);
      // Delivery is at least once, so the files of two consumers may both hold a frame.
      if (frame->header.source != 0 && !frames_.insert(frame->header.source, frame->header.sequence))
        repeats_ += frame->header.events;
      else
        select(*frame);
    }
  }

  void finish() {
    if (written_.events() == 0 && !options_.selection.takes_all())
      throw Error("no event is selected; the input has {}, and `mdctrig info` lists its flags",
                  read_.describe_runs());
    outputs_.commit();
    fmt::print("chamber {}\n{}\n", read_.describe_chamber(options_.reading.chamber()),
               written_.describe_totals());
    if (const std::uint64_t others = read_.events() - repeats_ - written_.events(); others > 0)
      fmt::print("{} events were not selected\n", others);
    if (repeats_ > 0) fmt::print("{} repeated events dropped\n", repeats_);
    print_events_without_rows(outputs_.events_without_rows());
  }

 private:
  void select(const Frame& frame) {
    std::vector<std::size_t> events = options_.selection.find(frame);
    // Events from a CSV or from a partial copy of a frame have no sequence number, so repeats are also found
    // by comparing the events themselves.
    repeats_ += std::erase_if(events, [&](std::size_t event) { return !events_.add(frame, event); });
    if (events.size() == frame.header.events && !options_.wires_only) return write(frame);
    if (events.empty()) return;
    part_.clear();
    copy_events(frame, events, options_.wires_only ? 0 : content::hit_columns, part_);
    write(view_frame(part_));
  }

  void write(const Frame& frame) {
    outputs_.write(frame);
    written_.add(frame);
  }

  const ConvertOptions& options_;
  EventWriter outputs_;
  NumberSet frames_;
  SeenEvents events_;
  EventSummary read_;
  EventSummary written_;
  std::uint64_t repeats_ = 0;
  Bytes part_;
};

void add_selection_flags(CLI::App& command, Selection& selection) {
  const auto add = [&](const std::string& name, const std::string& form, const std::string& help,
                       const std::function<void(std::string_view)>& take) {
    const auto take_each = [=](const std::vector<std::string>& values) {
      try {
        for (const std::string& value : values) take(value);
      } catch (const Error& error) {
        throw CLI::ValidationError(name, error.what());
      }
    };
    as_list(command.add_option_function<std::vector<std::string>>(name, take_each, help))->type_name(form);
  };
  add("--run", "N|N-M", "Only these runs, as in 7,10-12",
      [&](std::string_view text) { selection.runs.push_back(NumberRange<std::int64_t>::parse(text)); });
  add("--event", "N|N-M", "Only these event numbers",
      [&](std::string_view text) { selection.events.push_back(NumberRange<std::uint64_t>::parse(text)); });
  add("--flag", "unjudged|passthrough|BITS", "Only events with any of these flags",
      [&](std::string_view text) { selection.flags |= parse_flag(text); });
}

}  // namespace

void add_convert(CLI::App& app) {
  const auto options = std::make_shared<ConvertOptions>();
  CLI::App& command = *app.add_subcommand(
      "convert", "Convert, join and select from event files, dropping events that come twice");
  add_file_flag(command, "inputs", options->inputs, ".hits or .csv files")->required();
  options->outputs.add_options(command);
  add_selection_flags(command, options->selection);
  command.add_flag("--wires-only", options->wires_only,
                   "Leave out " + hit_column_names(content::hit_columns));
  command.add_flag_callback(
      "--salvage",
      [&reading = options->reading] {
        reading.salvage = [](const std::string& loss) { fmt::print("{}\n", loss); };
      },
      "Skip what is damaged in a .hits file, and say what is missing");
  add_read_flags(command, options->reading);
  command.callback([options] {
    Conversion conversion(*options);
    for (const std::string& path : options->inputs) conversion.add(path);
    conversion.finish();
  });
}

}  // namespace mdctrig::cli
