#include "settings.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "mdctrig/filter/forward_flag.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/library/library_file.hpp"
#include "mdctrig/link/flags.hpp"
#include "settings_file.hpp"

namespace mdctrig::daemon {
namespace {

using namespace std::chrono_literals;

/// Flags that can be turned into settings only after all flags have been read.
struct DeferredFlags {
  std::string config;
  link::Options both_links;
  std::optional<link::Kind> input_kind;
  std::optional<link::Kind> output_kind;
};

void add_matching_flags(CLI::App& app, Settings& settings) {
  app.option_defaults()->group("Matching");
  add_file_flag(
      app, "--library", settings.library,
      "A .tpl file, or shipped (the default), shipped-timed or shipped-templates; read again on SIGHUP");
  add_file_flag(app, "--conditions", settings.conditions,
                "A CSV of noisy and dead wires, time window and prescale; read again on SIGHUP");
  add_file_flag(app, "--menu", settings.menu,
                "A CSV of lines that accept events; without one, no event is rejected; read again on SIGHUP");
  add_choice_flag(
      app, "--watch", {"on", "off"}, [&settings](std::size_t index) { settings.watch = index == 0; },
      "Whether to measure the retention on a sample of the input (default: on)");
  const std::vector<std::string> backends{"auto", "cuda", "cpu", "reference"};
  add_choice_flag(
      app, "--backend", backends,
      [&settings, backends](std::size_t index) { settings.backend = backends[index]; },
      "The matcher (default: auto, which takes a GPU that passes a test); cuda never falls back");
  app.add_option("--device", settings.device, "The CUDA device")
      ->check(number_within(0, 255))
      ->capture_default_str();
  app.add_option("--threads", settings.threads,
                 "Batches matched at once, each with a thread and a CUDA stream")
      ->check(number_within(1, 64))
      ->capture_default_str();
  add_parsed_flag(app, "--cpus", settings.cpus, parse_cpu_list,
                  "The CPUs to run on, such as 0-3,8 (default: all)")
      ->type_name("LIST");
  add_forward_flag(app, settings.forward);
  link::add_duration_flag(app, "--batch-deadline-ms", settings.batch_deadline, 1ms, 0, 60'000,
                          "A batch closes in time to be matched this long after its first frame came");
}

void add_link_flags(CLI::App& app, Settings& settings, DeferredFlags& deferred) {
  app.option_defaults()->group("Links");
  link::add_endpoint_flag(app, "--input", settings.input, "Where producers connect")
      ->default_str(settings.input.endpoints.front());
  link::add_endpoint_flag(app, "--output", settings.output, "Where consumers connect")
      ->default_str(settings.output.endpoints.front());
  link::add_endpoint_flag(app, "--tap", settings.tap,
                          "Where mdctrig tap gets copies of input events (default: off)");
  link::add_link_flags(app, deferred.both_links);
  link::add_kind_flag(
      app, "--input-link", [&](link::Kind kind) { deferred.input_kind = kind; },
      "Overrides --link for the input");
  link::add_kind_flag(
      app, "--output-link", [&](link::Kind kind) { deferred.output_kind = kind; },
      "Overrides --link for the output");
}

void add_service_flags(CLI::App& app, Settings& settings) {
  app.option_defaults()->group("Service");
  const auto parse_metrics = [](const std::string& text) {
    return CLI::detail::to_lower(text) == "off" ? std::nullopt
                                                : std::optional(link::parse_host_and_port(text));
  };
  add_parsed_flag(app, "--metrics", settings.metrics, parse_metrics,
                  "Where Prometheus and mdctrig status ask, or off")
      ->type_name("HOST:PORT")
      ->default_str(settings.metrics->text());
  link::add_duration_flag(app, "--drain-deadline", settings.drain_deadline, 1s, 0, 3600,
                          "Seconds in which to deliver what is held and exit, on SIGTERM");
  add_file_flag(
      app, "--reject-directory", settings.reject_directory.path,
      "Keeps the latest rejected frames (default: $STATE_DIRECTORY/rejected, else mdctrig-rejected)");
  add_file_flag(app, "--decision-directory", settings.decision_directory.path,
                "Keeps each library, conditions file and menu that was loaded, under their hash (default: "
                "$STATE_DIRECTORY/decisions, else mdctrig-decisions)");
  add_file_flag(app, "--runtime-directory", settings.runtime_directory,
                "Where the daemon leaves the report that --reload reads (default: $RUNTIME_DIRECTORY)");
}

/// Applies the settings file. A flag that is given on the command line overrides the file.
void apply_file(CLI::App& app, const std::string& path) {
  const Bytes text = read_file(path, 1 << 20);
  std::map<const CLI::Option*, int> set_on_line;
  for (SettingLine& line : parse_settings_file(as_text(text), path)) {
    const auto refusal = [&](std::string_view why) {
      return Error("{}, line {}: {}", path, line.number, why);
    };
    CLI::Option* option = app.get_option_no_throw("--" + line.name);
    if (option == nullptr || !option->get_configurable()) {
      throw refusal(fmt::format("there is no setting '{}'; see mdctrigd --help", line.name));
    }
    if (line.value.empty()) throw refusal(fmt::format("{} has no value", line.name));
    // The exception is --tap: the unit passes one on the command line, and the file may add more.
    if (option->count() != 0 && !set_on_line.contains(option) && line.name != "tap") continue;
    const auto [first, is_new] = set_on_line.emplace(option, line.number);
    if (!is_new && option->get_type_name() != "ENDPOINT") {
      throw refusal(fmt::format("{} is set on line {} already", line.name, first->second));
    }
    if (option->get_type_name() == "PATH" && !shipped_blob(line.value))
      line.value = std::filesystem::path(path).parent_path() / line.value;
    try {
      option->add_result(line.value)->run_callback();
    } catch (const CLI::Error& error) {
      throw refusal(error.what());
    }
  }
}

/// The first of the directories that systemd made for the service, from a colon-separated variable.
std::string service_directory(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string list = value == nullptr ? "" : value;
  return list.substr(0, list.find(':'));
}

void choose_default(Folder& folder, const std::string& name) {
  const std::string state = service_directory("STATE_DIRECTORY");
  folder.chosen = !folder.path.empty() || !state.empty();
  if (folder.path.empty()) folder.path = state.empty() ? "mdctrig-" + name : state + "/" + name;
}

void apply_link_flags(link::Options& options, const link::Options& both_links,
                      std::optional<link::Kind> kind) {
  std::vector<std::string> endpoints = std::move(options.endpoints);
  options = both_links;
  options.endpoints = std::move(endpoints);
  options.side = link::Side::bind;
  options.kind = kind.value_or(options.kind);
}

}  // namespace

std::optional<Settings> read_settings(int argc, const char* const* argv) {
  Settings settings;
  DeferredFlags deferred;
  CLI::App app("The mdctrig trigger daemon: finds track segments in a stream of drift-chamber events.",
               "mdctrigd");
  app.footer("SIGHUP reloads the library and conditions. SIGTERM delivers what is held, then exits.");
  app.set_version_flag("--version", "mdctrigd " MDCTRIG_VERSION);
  add_file_flag(app, "--config", deferred.config,
                "A file of NAME = VALUE lines for the options below, with paths relative to itself")
      ->configurable(false);
  app.add_flag("--check", settings.check,
               "Check the settings, library, conditions, keys, folders and backend, and exit")
      ->configurable(false);
  app.add_option("--reload", settings.reload_pid,
                 "Send SIGHUP to this daemon, and exit with that reload's result")
      ->type_name("PID")
      ->check(number_within(1, 1 << 22))
      ->excludes("--check")
      ->configurable(false);
  add_matching_flags(app, settings);
  add_link_flags(app, settings, deferred);
  add_service_flags(app, settings);
  if (!parse_flags(app, argc, argv)) return std::nullopt;
  if (!deferred.config.empty()) apply_file(app, deferred.config);

  apply_link_flags(settings.input, deferred.both_links, deferred.input_kind);
  apply_link_flags(settings.output, deferred.both_links, deferred.output_kind);
  apply_link_flags(settings.tap, deferred.both_links, link::Kind::tap);
  // A single network thread would limit the rate long before a GPU does.
  settings.input.network_threads = settings.output.network_threads = (settings.threads + 1) / 2;
  if (!settings.menu.empty()) settings.forward = settings.forward.with(content::lines);
  settings.metrics_chosen = app.count("--metrics") != 0;
  if (settings.runtime_directory.empty()) settings.runtime_directory = service_directory("RUNTIME_DIRECTORY");
  choose_default(settings.reject_directory, "rejected");
  choose_default(settings.decision_directory, "decisions");
  return settings;
}

}  // namespace mdctrig::daemon
