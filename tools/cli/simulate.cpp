#include <unistd.h>

#include <boost/timer/progress_display.hpp>
#include <chrono>

#include "commands.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/simulation/simulate_frames.hpp"
#include "options.hpp"
#include "outputs.hpp"

namespace mdctrig::cli {
namespace {

struct SimulateOptions {
  std::string geometry;
  std::string output;
  std::optional<std::string> overlay;
  SimulationSettings settings;
  Production production;
  bool no_truth = false;
  bool no_tdc = false;
};

void simulate(SimulateOptions options) {
  const auto start = std::chrono::steady_clock::now();
  const Chamber chamber = load_chamber(options.geometry);
  Production& production = options.production;
  production.content =
      (options.no_tdc ? 0 : content::tdc) | (options.no_truth ? 0 : content::track | content::pt_mev);

  std::string background = fmt::format("{} × nominal", options.settings.background);
  std::optional<Overlay> overlay;
  if (options.overlay) {
    const double count = std::exchange(options.settings.background, 0);
    if (count < 1 || count > 100 || count != std::floor(count))
      throw Error("with --overlay, --background counts recorded events: a whole number from 1 to 100, not {}",
                  count);
    if (same_file(*options.overlay, options.output))
      throw Error("{} is both overlay and output", options.output);
    production.overlay = &overlay.emplace(*options.overlay, chamber);
    production.overlaid_events = static_cast<int>(count);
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
  add_geometry_option(command, options->geometry);
  add_threads_option(command, options->production.threads);
  add_file_flag(command, "-o,--output", options->output, "A .hits or .csv file")->required();
  add_file_flag(command, "--overlay", options->overlay,
                "Take the background from this file's events, in turn");
  command.add_flag("--no-truth", options->no_truth, "Leave out the columns track and pt_mev");
  command.add_flag("--no-tdc", options->no_tdc, "Leave out the column tdc");

  command.option_defaults()->always_capture_default();
  const CLI::Range natural(std::int64_t{0}, std::int64_t{999'999'999'999'999'999});
  command.add_option("--events", options->production.events, "How many")->check(CLI::Range(1, 1'000'000'000));
  command
      .add_option("--channel", settings.channels, "One, or several with commas, which events take in turn")
      ->delimiter(',');
  command.add_option("--background", settings.background,
                     "Multiple of nominal; with --overlay, events to mix in");
  command.add_option("--efficiency", settings.efficiency,
                     "Share of hits, signal or background, that is read out");
  command.add_option("--field", settings.field, "Along the axis, in tesla");
  command.add_option("--seed", settings.seed, "The same seed gives the same events")->check(natural);
  command.add_option("--run", options->production.run, "The run number")->check(natural);
  const std::array gun{
      command.add_option("--tracks", settings.gun.tracks, "Muons in an event of the muon channel"),
      command.add_option("--pt-min", settings.gun.pt_min, "Their lowest pT, in MeV/c"),
      command.add_option("--pt-max", settings.gun.pt_max, "Their highest; uniform in log pT")};
  command.footer(channel_help());
  command.callback([options, gun] {
    for (const CLI::Option* option : gun) {
      if (!option->empty() && std::ranges::count(options->settings.channels, "muon") == 0)
        throw Error("{} needs --channel muon", option->get_name());
    }
    simulate(*options);
  });
}

}  // namespace mdctrig::cli
