#pragma once

#include <string>

#include "mdctrig/evaluation/fates.hpp"

namespace mdctrig {

/// An SVG of the chamber's cross-section with one event, under a line that says what decided.
/// Hits are drawn at their wires' midpoints, so a track steps aside in stereo superlayers.
std::string draw_event(const Chamber& chamber, const EventFates& fates, const std::string& decided_by);

/// "run 1, event 4: 600 hits, 230 kept, 31 segments", and what each stage dropped.
std::string describe(const EventFates& fates);

}  // namespace mdctrig
