#pragma once

#include <vector>

#include "mdctrig/match/backend.hpp"

namespace mdctrig {

struct Segment {
  Window window;
  std::uint16_t first_template;
  Mask hits;
  bool operator==(const Segment&) const = default;
};

/// All that a matcher says of one event, in a form that is easy to compare.
struct Outcome {
  bool unjudged;
  std::vector<Wire> kept;
  std::vector<std::uint64_t> kept_bits;
  std::vector<Segment> segments;
  bool operator==(const Outcome&) const = default;
};

/// Matches events that fit one batch, in as many passes as they need. For checks, not for speed.
std::vector<Outcome> outcomes(const Backend& backend, const Library& library,
                              std::span<const std::vector<Wire>> events);

}  // namespace mdctrig
