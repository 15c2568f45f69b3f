#pragma once

#include "mdctrig/filter/frame_writer.hpp"
#include "mdctrig/options/flags.hpp"

namespace mdctrig {

inline CLI::Option* add_forward_flag(CLI::App& app, Forward& forward) {
  return add_choice_flag(
      app, "--forward", {"both", "hits", "segments"},
      [&forward](std::size_t index) { forward = static_cast<Forward>(index); },
      "What output frames carry (default: both)");
}

}  // namespace mdctrig
