#include "commands.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/library/library_file.hpp"
#include "mdctrig/training/hard_case_floors.hpp"
#include "mdctrig/training/threshold.hpp"
#include "options.hpp"

namespace mdctrig::cli {
namespace {

struct TuneOptions {
  std::string library;
  std::vector<std::string> inputs;
  std::string conditions;
  std::string output;
  double retention = 0;
  std::optional<double> pt_min;
  std::optional<double> pt_max;
  ReadOptions reading{.reads_truth = true};
};

/// The pT range of the tracks to tune on: the range that the library was trained for, unless the options
/// override it.
train::PtRange pt_range(const TuneOptions& options, const Provenance& notes) {
  const auto noted = [&](const char* name, double otherwise) {
    return notes.contains(name) ? std::stod(notes.at(name)) : otherwise;
  };
  const train::PtRange all;
  const train::PtRange range{options.pt_min.value_or(noted("pt-min", all.min)),
                             options.pt_max.value_or(noted("pt-max", all.max))};
  if (range.min >= range.max) throw Error("--pt-min must be below --pt-max, which is {}", range.max);
  return range;
}

/// Loads the events on which the threshold is tuned. All events are used, unless the library was trained on
/// this same sample. In that case only the events that training held out are used.
train::Sample load_judges(const TuneOptions& options, const Library& library, const Conditions& conditions) {
  Provenance notes = library.provenance();
  train::SampleSettings settings{.pt = pt_range(options, notes),
                                 .held_out = 1,
                                 .columns = library.columns(),
                                 .reading = options.reading};
  if (conditions.has_time_window()) settings.columns |= content::tdc;
  train::Sample sample = train::load_sample(options.inputs, library.chamber(), settings, 0);
  if (notes["sample-hash"] == fmt::format("{:016x}", sample.hash)) {
    settings.held_out =
        notes.contains("held-out") ? std::optional(std::stod(notes["held-out"])) : std::nullopt;
    return train::load_sample(options.inputs, library.chamber(), settings, std::stoull(notes["seed"]));
  }
  if (train::has_fingerprinted_event(sample.held_out, notes["sample-marks"]))
    throw Error(
        "the sample has events that {} was trained on, which would flatter it; give fresh events only, or "
        "just the training files in their order",
        options.library);
  return sample;
}

void tune(const TuneOptions& options) {
  const Library library = load_library(options.library);
  if (library.network() == nullptr)
    throw Error("{} has no network, and so no threshold to move; mdctrig-train makes one", options.library);
  const Conditions conditions = load_conditions(options.conditions, library.chamber());
  const train::Sample sample = load_judges(options, library, conditions);

  train::Scorer score(library.chamber(), conditions);
  const train::Tuned tuned =
      train::tune_threshold(library, sample.held_out, sample.training, score, options.retention);
  refuse_unsuited(Rule(*reference_backend(), library, conditions), tuned.held_out.statistics, "the sample",
                  "");
  if (tuned.assured_retention < options.retention)
    throw Error(
        "--retention {} cannot be reached: with no threshold at all, these {} events show {} and assure "
        "{:.4f}. Ask for less, give more events, or train a looser library",
        options.retention, sample.held_out.size(), tuned.held_out.describe(),
        std::floor(tuned.assured_retention * 1e4) / 1e4);

  // Replace the notes from training that the new threshold makes untrue.
  Provenance notes = library.provenance();
  notes.erase("shortfall");
  notes.erase("tuned-conditions");
  notes["retention"] = fmt::format("{}", options.retention);
  notes["margin"] = fmt::format("{}", default_margin);
  if (options.pt_min) notes["pt-min"] = fmt::format("{}", *options.pt_min);
  if (options.pt_max) notes["pt-max"] = fmt::format("{}", *options.pt_max);
  notes["held-out-result"] = tuned.held_out.describe();
  notes["tuned-on"] = fmt::format("{} events of sample {:016x}", sample.held_out.size(), sample.hash);
  if (!options.conditions.empty()) notes["tuned-conditions"] = conditions.describe();
  save_library(tuned.library.with_provenance(notes), options.output);

  fmt::print("{}: {}, for {}\n", options.output, tuned.library.describe(), library.chamber().describe());
  fmt::print("On {} events: {}\n{}", sample.held_out.size(), tuned.held_out.describe(),
             tuned.describe_levels());
  const train::Events cases =
      train::hard_cases_to_judge(sample.held_out, library.chamber(), conditions, library.columns());
  fmt::print("{}", train::describe_hard_cases(score(tuned.library, cases).signal_draws, options.retention));
}

}  // namespace

void add_library_tune(CLI::App& library) {
  const auto options = std::make_shared<TuneOptions>();
  CLI::App& command =
      *library.add_subcommand("tune", "Move a library's threshold to a retention on labelled events");
  add_file_flag(command, "library", options->library,
                "A .tpl library with a network, or a shipped one's name")
      ->required();
  add_file_flag(command, "sample", options->inputs, "Events with truth, .hits or .csv")->required();
  command
      .add_option("--retention", options->retention, "The fraction of signal hits to keep on unseen events")
      ->check(number_within(0.01, 1))
      ->required();
  command
      .add_option(
          "--pt-min", options->pt_min,
          "Leave out tracks below this pT, in MeV/c; by default the limit that the library was made with")
      ->check(number_within(0, 1e6));
  command.add_option("--pt-max", options->pt_max, "Leave out tracks above this pT")
      ->check(number_within(1, 1e6));
  add_output_flag(command, "-o,--output", options->output, "The .tpl library to write")->required();
  add_conditions_option(command, options->conditions);
  add_read_flags(command, options->reading);
  command.callback([options] { tune(*options); });
}

}  // namespace mdctrig::cli
