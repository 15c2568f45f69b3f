#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mdctrig/filter/filter.hpp"
#include "mdctrig/link/options.hpp"

namespace mdctrig::daemon {

/// A folder that the daemon writes to.
struct Folder {
  std::string path;
  /// Whether a setting or systemd named the folder. Only then must it be writable for the daemon to start.
  bool chosen = false;
};

struct Settings {
  std::string library;  ///< Empty for the shipped one.
  std::string conditions;
  std::string menu;
  bool watch = true;
  std::string backend = "auto";
  int device = 0;
  unsigned threads = 2;
  std::vector<int> cpus;  ///< Empty for all.
  Forward forward = Forward::both;

  link::Options input{.endpoints = {"tcp://127.0.0.1:5555"}, .side = link::Side::bind};
  link::Options output{.endpoints = {"tcp://127.0.0.1:5556"}, .side = link::Side::bind};
  link::Options tap;  ///< Off if it has no endpoints.
  link::Duration batch_deadline = std::chrono::milliseconds(3);
  link::Duration drain_deadline = std::chrono::seconds(5);

  std::optional<link::HostAndPort> metrics = link::HostAndPort{"127.0.0.1", 9555};  ///< None if off.
  bool metrics_chosen = false;
  Folder reject_directory;
  Folder decision_directory;
  std::string runtime_directory;

  // These two select another action instead of serving.
  bool check = false;
  int reload_pid = 0;
};

/// Reads the flags, and the settings file that they name, whose values the flags override. Returns nothing
/// once it has printed the help or the version. Throws an Error that names the setting, file and line.
std::optional<Settings> read_settings(int argc, const char* const* argv);

}  // namespace mdctrig::daemon
