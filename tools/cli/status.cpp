#include "status.hpp"

#include <unistd.h>

#include <thread>

#include "commands.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/link/flags.hpp"

namespace mdctrig::cli {
namespace {

struct StatusOptions {
  std::string address = "127.0.0.1:9555";
  link::Duration interval = std::chrono::seconds(1);
  bool watch = false;
};

void show_once(const link::HostAndPort& address, link::Duration interval) {
  const std::string earlier = fetch_status(address);
  std::this_thread::sleep_for(interval);
  fmt::print("{}", describe_status(address, earlier, fetch_status(address)));
}

/// Goes on through the daemon's restarts. In a terminal, each view replaces the last.
void watch(const link::HostAndPort& address, link::Duration interval) {
  constexpr std::string_view clear_screen = "\033[H\033[J";
  const std::string_view before_each = isatty(STDOUT_FILENO) != 0 ? clear_screen : "\n";
  std::string earlier;
  do {
    try {
      const std::string later = fetch_status(address);
      if (!earlier.empty()) fmt::print("{}{}", before_each, describe_status(address, earlier, later));
      earlier = later;
    } catch (const Error& error) {
      fmt::print("{}{}\n", before_each, printable(error.what()));
      earlier.clear();
    }
    if (std::fflush(stdout) != 0) throw Error("cannot write to standard output");
    std::this_thread::sleep_for(interval);
  } while (true);
}

}  // namespace

void add_status(CLI::App& app) {
  const auto options = std::make_shared<StatusOptions>();
  CLI::App& command =
      *app.add_subcommand("status", "Show a running daemon's rates, latency, peers, library and trouble");
  command.add_option("address", options->address, "The daemon's --metrics address")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  command.add_flag("-w,--watch", options->watch, "Refresh until Ctrl-C");
  link::add_duration_flag(command, "--interval", options->interval, std::chrono::seconds(1), 0.05, 3600,
                          "Seconds over which rates are taken");
  command.callback([options] {
    (options->watch ? watch : show_once)(link::parse_host_and_port(options->address), options->interval);
  });
}

}  // namespace mdctrig::cli
