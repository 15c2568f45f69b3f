#pragma once

#include <string>

#include "mdctrig/filter/rule.hpp"

namespace mdctrig {

/// An SVG of the chamber's cross-section with one event of an input frame, as its output frame has it.
/// Hits are drawn at their wires' midpoints, so a track steps aside in stereo superlayers.
std::string draw_event(const Rule& rule, const Frame& in, const Frame& out, std::size_t event);

}  // namespace mdctrig
