#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mdctrig/filter/filter.hpp"
#include "mdctrig/link/options.hpp"

namespace mdctrig::daemon {

inline constexpr std::string_view default_metrics_address = "127.0.0.1:9555";

struct Settings {
  std::string library;  ///< Empty for the shipped one.
  std::string conditions;
  std::string backend = "auto";
  int device = 0;
  unsigned threads = 2;
  std::vector<int> cpus;  ///< Empty for all.
  Forward forward = Forward::both;

  link::Options input{.endpoints = {"tcp://127.0.0.1:5555"}, .side = link::Side::bind};
  link::Options output{.endpoints = {"tcp://127.0.0.1:5556"}, .side = link::Side::bind};
  link::Duration batch_deadline = std::chrono::milliseconds(3);
  link::Duration drain_deadline = std::chrono::seconds(5);

  std::optional<std::string> metrics;  ///< HOST:PORT, or "off".
  std::string reject_directory;
  std::string runtime_directory;

  // Instead of running.
  bool check = false;
  int reload_pid = 0;
};

/// Reads the flags, and the settings file that they name, whose values the flags override. Returns nothing
/// once it has printed the help or the version. Throws an Error that names the setting, and its file and
/// line.
std::optional<Settings> read_settings(int argc, const char* const* argv);

}  // namespace mdctrig::daemon
