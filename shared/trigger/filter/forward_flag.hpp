// The flag --forward, for programs that link mdctrig::options.
#pragma once

#include "mdctrig/filter/forward.hpp"
#include "mdctrig/options/flags.hpp"

namespace mdctrig {

/// `forward` is a Forward, or an optional one.
CLI::Option* add_forward_flag(CLI::App& app, auto& forward) {
  return add_parsed_flag(
             app, "--forward", forward, Forward::parse,
             "The tables that output frames carry, with commas (default: both, which is hits,segments)")
      ->type_name("TABLES");
}

}  // namespace mdctrig
