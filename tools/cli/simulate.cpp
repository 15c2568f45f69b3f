#include <fmt/ranges.h>
#include <unistd.h>

#include <boost/timer/progress_display.hpp>
#include <chrono>

#include "commands.hpp"
#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/simulation/simulate_frames.hpp"
#include "options.hpp"
#include "outputs.hpp"

namespace mdctrig::cli {
namespace {

struct SimulateOptions {
  ReadOptions reading{.reads_truth = true};
  std::string output;
  std::optional<std::string> overlay;
  std::string conditions;
  SimulationSettings settings;
  Production production;
  std::optional<std::pair<double, double>> tdc_unit;
  std::optional<double> adc_unit;
  std::optional<std::pair<double, double>> drift_tail;
  bool full_truth = false;
  bool no_truth = false;
  bool no_tdc = false;
  bool no_adc = false;
};

std::uint16_t wanted_columns(const SimulateOptions& options) {
  const std::uint16_t measured = options.no_tdc ? 0 : content::tdc | (options.no_adc ? 0 : content::adc);
  if (options.no_truth) return measured;
  return measured | content::track | content::pt_mev |
         (options.full_truth ? content::theta_deg | content::origin_mm | content::pdg : 0);
}

/// Removes from `columns` each measured column that the recorded hits lack, or whose recorded unit the
/// options do not give. Returns a line of explanation for each removed column.
std::string drop_unshared_columns(const SimulateOptions& options, const Overlay& overlay,
                                  std::uint16_t& columns) {
  const bool recorded_only = options.settings.channels == std::vector<std::string>{"none"};
  std::string notes;
  for (const auto& [column, unit_given] : {std::pair{content::tdc, options.tdc_unit.has_value()},
                                           std::pair{content::adc, options.adc_unit.has_value()}}) {
    const std::string name = hit_column_names(column);
    const bool recorded = (overlay.columns() & column) != 0;
    if (unit_given && !recorded)
      throw Error("--{0}-unit is given, but {1} has no {0}", name, *options.overlay);
    if ((columns & column) == 0 || (recorded && (unit_given || recorded_only))) continue;
    columns &= ~column;
    notes +=
        recorded
            ? fmt::format("{0} is left out: to have it, give the unit of the recorded {0} with --{0}-unit\n",
                          name)
            : fmt::format("{} is left out: {} has none\n", name, *options.overlay);
  }
  return notes;
}

void simulate(SimulateOptions options) {
  const auto start = std::chrono::steady_clock::now();
  const Chamber& chamber = options.reading.chamber();
  Production& production = options.production;
  production.content = wanted_columns(options);
  Electronics& electronics = options.settings.electronics;
  if (options.tdc_unit) electronics.tdc = {options.tdc_unit->first, options.tdc_unit->second};
  if (options.adc_unit) electronics.adc_per_mm = *options.adc_unit;
  if (options.drift_tail)
    options.settings.drift_tail = {options.drift_tail->first, options.drift_tail->second};
  const Conditions conditions = load_conditions(options.conditions, chamber);
  options.settings.damage.wires = conditions.dead;
  options.settings.noise.noisy_wires = conditions.noisy;

  std::string background = fmt::format("{} × nominal", options.settings.background);
  std::optional<Overlay> overlay;
  std::string notes;
  if (!options.overlay) options.reading.refuse_table_options("a simulation without --overlay");
  if (options.overlay) {
    const double count = std::exchange(options.settings.background, 0);
    if (count < 1 || count > 100 || count != std::floor(count))
      throw Error("with --overlay, --background counts recorded events: a whole number from 1 to 100, not {}",
                  count);
    production.overlay =
        &overlay.emplace(*options.overlay, chamber, static_cast<int>(count), options.reading);
    notes = drop_unshared_columns(options, *overlay, production.content);
    background = fmt::format("{} × the unlabelled or track 0 hits of {}", count, *options.overlay);
  }
  const Simulation simulation(chamber, options.settings);

  EventWriter writer(options.output);
  std::optional<boost::timer::progress_display> progress;
  if (isatty(STDERR_FILENO) != 0) progress.emplace(production.events, std::cerr, "");
  std::uint64_t hits = 0;
  const std::uint64_t signal = simulate_frames(simulation, production, [&](const Frame& frame) {
    writer.write(frame);
    hits += frame.header.hits;
    // The bar draws one mark at most for each increment.
    for (std::uint32_t i = 0; progress && i < frame.header.events; ++i) ++*progress;
  });
  writer.commit();

  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const auto events = static_cast<double>(production.events);
  fmt::print("{}, {} T, efficiency {}, background {}, seed {}\n", chamber.describe(), options.settings.field,
             options.settings.efficiency, background, options.settings.seed);
  fmt::print("{} events of {:.1f} hits ({:.1f} signal), in {:.2f} s\n", production.events, hits / events,
             signal / events, elapsed.count());
  fmt::print("{}", notes);
  print_events_without_rows(writer.events_without_rows());
}

std::string channel_help() {
  std::string help = "Channels:\n";
  for (const Channel& channel : all_channels())
    help += fmt::format("  {:15}{}\n", channel.name, channel.description);
  return help + fmt::format("  {:15}the first five in turn", "mix");
}

}  // namespace

void add_simulate(CLI::App& app) {
  const auto options = std::make_shared<SimulateOptions>();
  SimulationSettings& settings = options->settings;
  CLI::App& command = *app.add_subcommand("simulate", "Make labelled events");
  add_read_flags(command, options->reading);
  add_threads_option(command, options->production.threads);
  add_output_flag(command, "-o,--output", options->output, "A .hits or .csv file")->required();
  add_file_flag(command, "--overlay", options->overlay,
                "Take the background from this file's events, in turn");
  CLI::Option* conditions = add_file_flag(
      command, "--conditions", options->conditions,
      "A conditions CSV: its dead wires give no hits, and its noisy wires fire at --noisy-rate");
  command
      .add_option("--drift-tail", options->drift_tail,
                  "The share of the hits that come late, and their mean delay in ns (default: none)")
      ->type_name("SHARE NS");
  command
      .add_option("--tdc-unit", options->tdc_unit,
                  "The tdc at the collision, and the counts in a ns (default: 0 1)")
      ->type_name("ZERO SCALE");
  command.add_option("--adc-unit", options->adc_unit, "Counts for a mm of minimum ionisation (default: 10)");
  CLI::Option* no_truth =
      command.add_flag("--no-truth", options->no_truth, "Leave out the columns track and pt_mev");
  command.add_flag("--full-truth", options->full_truth, "Add the columns theta_deg, origin_mm and pdg")
      ->excludes(no_truth);
  command.add_flag("--no-tdc", options->no_tdc, "Leave out the columns tdc and adc");
  command.add_flag("--no-adc", options->no_adc, "Leave out the column adc");

  command.option_defaults()->always_capture_default();
  const CLI::Range natural(std::int64_t{0}, std::int64_t{999'999'999'999'999'999});
  command.add_option("--events", options->production.events, "The number of events")
      ->check(CLI::Range(1, 1'000'000'000));
  command
      .add_option("--channel", settings.channels,
                  "A channel, or several with commas, which the events take in turn")
      ->delimiter(',');
  command.add_option("--background", settings.background,
                     "Multiple of nominal; with --overlay, the recorded events to add to each event");
  command.add_option("--efficiency", settings.efficiency, "Share of simulated hits that is read out");
  command.add_option("--start-time-error", settings.electronics.start_time_error,
                     "Standard deviation of the offset that an event's times share, in ns");
  command.add_option("--dead-wires", settings.damage.wire_share,
                     "Share of the wires that is dead, at random");
  command.add_option("--dead-boards", settings.damage.boards,
                     "Dead boards of 3 layers by 16 wires, at random");
  command.add_option("--dead-layers", settings.damage.layers, "Dead layers, at random");
  command
      .add_option("--dead-period", settings.damage.period,
                  "Choose new dead wires, boards and layers after this many events; 0 for never")
      ->check(natural);
  command
      .add_option("--noisy-rate", settings.noise.noisy_rate,
                  "Share of the events in which each noisy wire of --conditions fires")
      ->needs(conditions);
  command.add_option("--cross-talk", settings.noise.cross_talk,
                     "Chance that a hit also fires the next wire of its layer, on each side");
  command.add_option(
      "--drift-bend", settings.materials.drift_bend,
      "Slows the drift far from the wire; at 1, a drift from a cell's side takes twice as long");
  command.add_option("--field", settings.field, "Along the axis, in tesla");
  command.add_option("--seed", settings.seed, "The same seed gives the same events")->check(natural);
  command.add_option("--run", options->production.run, "The run number")->check(natural);
  Gun& gun = settings.gun;
  const std::vector<std::pair<const CLI::Option*, std::vector<std::string>>> channels_of_options{
      {command.add_option("--tracks", gun.tracks, "Particles in an event of muon or displaced"),
       {"muon", "displaced"}},
      {command.add_option("--pt-min", gun.pt_min, "The lowest pT of muon, displaced, v0 or cosmic, in MeV/c"),
       {"muon", "displaced", "v0", "cosmic"}},
      {command.add_option("--pt-max", gun.pt_max,
                          "The highest pT of muon, displaced or v0; log pT is uniform"),
       {"muon", "displaced", "v0"}},
      {command.add_option("--min-distance", gun.min_distance,
                          "The least distance of the particles' origin from the axis, in mm; for beam-gas, "
                          "from the collision point"),
       {"displaced", "v0", "beam-gas"}},
      {command.add_option(
           "--max-distance", gun.max_distance,
           "The greatest such distance (default: 500, for v0 the outer wall, for beam-gas 1000)"),
       {"displaced", "cosmic", "v0", "beam-gas"}}};
  command.footer(channel_help());
  command.callback([options, channels_of_options] {
    for (const auto& [option, channels] : channels_of_options) {
      if (!option->empty() &&
          std::ranges::find_first_of(channels, options->settings.channels) == channels.end())
        throw Error("{} needs --channel {}", option->get_name(), fmt::join(channels, " or "));
    }
    simulate(*options);
  });
}

}  // namespace mdctrig::cli
