#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "mdctrig/event/frame_builder.hpp"

namespace mdctrig {

/// Collects one event's hits, one a wire. The first track to reach a wire owns it, with its earliest time.
class Readout {
 public:
  void add(Wire wire, double time, std::int32_t track = 0, float pt_mev = 0) {
    const auto tdc = static_cast<std::int32_t>(time);
    std::uint64_t& word = lit_[wire / 64];
    const std::uint64_t bit = std::uint64_t{1} << wire % 64;
    if ((word & bit) == 0) {
      word |= bit;
      places_[wire] = static_cast<std::uint16_t>(count_);
      hits_[count_++] = {wire, tdc, 0, track, pt_mev};
    } else if (Hit& held = hits_[places_[wire]]; held.track == track) {
      held.tdc = std::min(held.tdc, tdc);
    }
  }

  /// Visits the hits by layer and wire, an order that says nothing of their origin, and forgets them.
  template <class Visit>
  void drain(Visit visit) {
    for (std::size_t i = 0; i < lit_.size(); ++i) {
      for (std::uint64_t& word = lit_[i]; word != 0; word &= word - 1) {
        visit(hits_[places_[64 * i + std::countr_zero(word)]]);
      }
    }
    count_ = 0;
  }

 private:
  std::size_t count_ = 0;
  Buffer<Hit> hits_ = Buffer<Hit>(max_layers * max_wires);
  std::vector<std::uint64_t> lit_ = std::vector<std::uint64_t>(max_layers * max_wires / 64);
  std::vector<std::uint16_t> places_ = std::vector<std::uint16_t>(max_layers * max_wires);
};

}  // namespace mdctrig
