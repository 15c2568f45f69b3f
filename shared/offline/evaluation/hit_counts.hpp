#pragma once

#include <array>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig::evaluation {

/// Counts one event's hits before and after the filter, by track and by superlayer. This is the only work
/// that an evaluation does for every hit, so it must be fast enough to keep up with the chain.
struct HitCounts {
  struct Hits {
    std::size_t in;
    std::size_t out;
  };
  struct Track {
    /// The index of the track's first hit in the input frame, for looking up its truth.
    std::size_t first_hit;
    Hits hits;
  };
  struct InSuperlayer {
    Hits all;
    Hits signal;
  };

  /// The input's or the output's hits, laid out for vector comparisons. No count includes the padding.
  struct Columns {
    Aligned<std::uint32_t> tracks;
    Aligned<std::int8_t> layers;
    Aligned<std::int8_t> signal_layers;
  };

  /// Without truth, all hits are background.
  void count(const Chamber& chamber, const Frame& in, const Frame& out, std::size_t event);

  std::vector<Track> tracks;
  std::array<InSuperlayer, max_superlayers> superlayers{};
  Columns in_columns;
  Columns out_columns;
};

}  // namespace mdctrig::evaluation
