// The options of every program that reads a geometry table or an event file.
#pragma once

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/options/flags.hpp"

namespace mdctrig {

/// Adds --geometry and --geometry-from-1. The geometry file is loaded while the command line is parsed.
inline void add_geometry_flag(CLI::App& app, std::optional<Chamber>& chamber) {
  const auto load = [&](const std::string& path) {
    chamber = load_chamber(path, app.count("--geometry-from-1") != 0 ? 1 : 0);
  };
  CLI::Option* geometry = app.add_option_function<std::string>(
      "--geometry", load, "The chamber's geometry CSV, or 'stcf' (default: the library's chamber, or STCF)");
  as_path(geometry);
  app.add_flag("--geometry-from-1")->description("Its layers and superlayers count from 1")->needs(geometry);
}

/// A flag that may be repeated, with values NAME=VALUE.
template <class Value>
CLI::Option* add_map_flag(CLI::App& app, const std::string& name, std::map<std::string, Value>& map,
                          const std::string& form, const std::string& help) {
  const auto store = [=, &map](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.find('=');
      Value value{};
      if (equals == std::string::npos || !CLI::detail::lexical_cast(pair.substr(equals + 1), value))
        throw CLI::ValidationError(name, fmt::format("expected {}, not '{}'", form, pair));
      if (!map.emplace(normal_name(pair.substr(0, equals)), value).second)
        throw CLI::ValidationError(name, pair.substr(0, equals) + " is given twice");
    }
  };
  return as_list(app.add_option_function<std::vector<std::string>>(name, store, help))->type_name(form);
}

/// Adds all the options that describe event files, including --geometry.
inline void add_read_flags(CLI::App& app, ReadOptions& options) {
  add_geometry_flag(app, options.named_chamber);
  as_list(app.add_option_function<std::vector<std::string>>(
              "--background-track",
              [&](const std::vector<std::string>& words) {
                options.background_tracks = BackgroundTracks::parse(words);
              },
              "The values of track that mean background (default: 0)"))
      ->type_name("N|negative|none");
  const std::string group = "Hit tables in other forms";
  TableOptions& table = options.table;
  add_map_flag(app, "--column", table.columns, "OURS=THEIRS",
               "The table's name for a column, as in wire=cell; channel=NAME takes wires that are numbered "
               "through all layers, and tdc= leaves a column out")
      ->group(group);
  app.add_option("--bit-field", table.bit_field,
                 "A column that packs layer and wire, as in cellID=system:5,layer:11,wire:16")
      ->type_name("NAME=FIELDS")
      ->group(group);
  as_list(app.add_option("--count-from-1", table.count_from_1, "What counts from 1, as in layer,wire"))
      ->type_name("superlayer|layer|wire|channel")
      ->group(group);
  add_map_flag(app, "--scale", table.scales, "COLUMN=FACTOR",
               "Multiply a hit column, and round it if it is an integer, as in tdc=10")
      ->group(group);
}

/// Adds --as-raw, for a program that can use the trigger's output as input, but should do so only on request.
inline void add_as_raw_flag(CLI::App& app, ReadOptions& options) {
  app.add_flag_callback(
      "--as-raw", [&] { options.as_raw = true; }, "Take the trigger's output as if it were raw events");
}

/// Adds --as-daemon, for a program that can reproduce a daemon's decisions.
inline void add_as_daemon_flag(CLI::App& app, ReadOptions& options) {
  app.add_flag("--as-daemon", options.as_daemon,
               "Decide also on events that do not suit the library or the time window, as the daemon does");
}

}  // namespace mdctrig
