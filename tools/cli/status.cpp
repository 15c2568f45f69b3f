#include "status.hpp"

#include <sys/ioctl.h>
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

/// Prints a view. In a terminal it replaces the previous view, and is cut off at the bottom so that its top
/// stays visible.
void show_next(std::string_view view) {
  winsize terminal{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) != 0 || terminal.ws_col == 0)
    return fmt::print("{}\n", view);
  constexpr std::string_view clear_screen = "\033[H\033[J";
  fmt::print("{}", clear_screen);
  for (std::size_t rows = 0; !view.empty();) {
    const std::string_view line = take_line(view);
    rows += line.size() / terminal.ws_col + 1;
    if (rows >= terminal.ws_row) break;
    fmt::print("{}\n", line);
  }
}

/// Refreshes the view for ever, and keeps trying while the daemon restarts.
void watch(const link::HostAndPort& address, link::Duration interval) {
  for (std::string earlier;; std::this_thread::sleep_for(interval)) {
    try {
      const std::string later = fetch_status(address);
      if (!earlier.empty()) show_next(describe_status(address, earlier, later));
      earlier = later;
    } catch (const Error& error) {
      show_next(printable(error.what()));
      earlier.clear();
    }
    if (std::fflush(stdout) != 0) throw Error("cannot write to standard output");
  }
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
