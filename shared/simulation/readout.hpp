#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "mdctrig/event/frame_builder.hpp"

namespace mdctrig {

/// Collects one event's hits, one a wire. The first track to reach a wire owns it, with its earliest time.
class Readout {
 public:
  void add(const Hit& hit) {
    std::uint64_t& word = lit_[hit.wire / 64];
    const std::uint64_t bit = std::uint64_t{1} << hit.wire % 64;
    if ((word & bit) == 0) {
      word |= bit;
      places_[hit.wire] = static_cast<std::uint16_t>(hits_.size());
      hits_.push_back(hit);
    } else if (Hit& held = hits_[places_[hit.wire]]; held.track == hit.track) {
      held.tdc = std::min(held.tdc, hit.tdc);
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
    hits_.clear();
  }

 private:
  std::vector<Hit> hits_;
  std::vector<std::uint64_t> lit_ = std::vector<std::uint64_t>(max_layers * max_wires / 64);
  std::vector<std::uint16_t> places_ = std::vector<std::uint16_t>(max_layers * max_wires);
};

}  // namespace mdctrig
