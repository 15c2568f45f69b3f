// The command-line flags of a link, the same in every program. Only for programs that use CLI11.
#pragma once

#include "mdctrig/link/options.hpp"
#include "mdctrig/options/flags.hpp"

namespace mdctrig::link {

/// A flag whose value is a number of `unit`s, and whose default is what `duration` holds now.
inline CLI::Option* add_duration_flag(CLI::App& app, const std::string& name, Duration& duration,
                                      Duration unit, double low, double high, const std::string& help) {
  const auto store = [&duration, unit](double value) {
    duration = std::chrono::round<Duration>(unit * value);
  };
  CLI::Option* option = app.add_option_function<double>(name, store, help)->check(number_within(low, high));
  if (duration != forever) option->default_str(fmt::format("{}", duration * 1.0 / unit));
  return option->type_name("NUMBER");
}

inline CLI::Option* add_kind_flag(CLI::App& app, const std::string& name,
                                  const std::function<void(Kind)>& store, const std::string& help) {
  return add_choice_flag(
      app, name, {"acknowledged", "plain"}, [=](std::size_t index) { store(static_cast<Kind>(index)); },
      help);
}

inline CLI::Option* add_endpoint_flag(CLI::App& app, const std::string& name, Options& options,
                                      const std::string& help) {
  return app.add_option(name, options.endpoints, help + "; repeats, and may start with bind: or connect:")
      ->type_name("ENDPOINT")
      ->allow_extra_args(false);
}

/// Adds the flags for the timeout and the keys.
inline void add_connection_flags(CLI::App& app, Options& options) {
  add_duration_flag(app, "--link-timeout", options.timeout, std::chrono::seconds(1), 0.05, 3600,
                    "Seconds of silence after which a peer is lost");
  add_file_flag(app, "--key", options.key, "This program's secret key, from mdctrig keygen; turns CURVE on");
  add_file_flag(app, "--allowed-keys", options.allowed_keys,
                "The public keys that may connect to this program");
  add_file_flag(app, "--server-key", options.server_key,
                "The public key of the peers that this program connects to");
}

/// Adds all of a link's flags except its endpoints.
inline void add_link_flags(CLI::App& app, Options& options) {
  add_kind_flag(
      app, "--link", [&options](Kind kind) { options.kind = kind; },
      "The kind of link (default: acknowledged); a plain one loses what is in flight when it breaks");
  add_connection_flags(app, options);
}

}  // namespace mdctrig::link
