// The flag --forward, for programs that link mdctrig::options.
#pragma once

#include "mdctrig/filter/forward.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/options/flags.hpp"

namespace mdctrig {

/// `forward` is a Forward, or an optional one.
CLI::Option* add_forward_flag(CLI::App& app, auto& forward) {
  const auto store = [&forward](const std::string& given) {
    try {
      forward = Forward::parse(given);
    } catch (const Error& error) {
      throw CLI::ValidationError("--forward", error.what());
    }
  };
  return app
      .add_option_function<std::string>(
          "--forward", store,
          "The tables that output frames carry, with commas (default: both, which is hits,segments)")
      ->type_name("TABLES");
}

}  // namespace mdctrig
