#pragma once

#include <array>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/frame.hpp"

namespace mdctrig::evaluation {

/// One event's hits before and after the filter, by track and by superlayer. This is all that an evaluation
/// does for each hit, so it has to keep up with the chain.
struct HitCounts {
  struct Hits {
    std::size_t in;
    std::size_t out;
  };
  struct Track {
    std::size_t first_hit;  ///< In the input frame, which has its truth.
    Hits hits;
  };
  struct InSuperlayer {
    Hits all;
    Hits signal;
  };

  /// One side's hits as vectors compare them, and padding that no count includes.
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
