#include "mdctrig/retention/shared_background.hpp"

#include <algorithm>
#include <bit>

namespace mdctrig {

BackgroundSketch::BackgroundSketch(const Frame& frame, std::size_t event, int chamber_wires) {
  least.fill(empty);
  const std::span<const Wire> wires = frame.wires_of(event);
  if (!frame.has(content::track) || all_look_alike(wires.size(), chamber_wires)) return;
  const auto tracks = frame.track.subspan(frame.hit_begin[event]);
  for (std::size_t i = 0; i < wires.size(); ++i) {
    const std::uint16_t value = scrambled(wires[i]);
    // Computed without a branch, which would often be mispredicted.
    const std::uint16_t if_signal = empty * static_cast<int>(tracks[i] != 0);
    std::uint16_t& bin = least[value / (0x10000 / bins)];
    bin = std::min<std::uint16_t>(bin, value | if_signal);
  }
}

bool BackgroundSketch::same_background(const BackgroundSketch& other) const {
  int used = 0;
  int equal = 0;
  for (std::size_t i = 0; i < bins; ++i) {
    used += least[i] != empty || other.least[i] != empty ? 1 : 0;
    equal += least[i] != empty && least[i] == other.least[i] ? 1 : 0;
  }
  // Require 8 equal bins, because a single cluster can recur by chance. Also require 60% of the used bins,
  // because noisy wires recur too, but never make up that share of a working chamber's hits.
  return equal >= 8 && 10 * equal >= 6 * used;
}

std::uint64_t SharedBackground::first_with(const BackgroundSketch& sketch, std::uint64_t name) {
  if (std::ranges::count(sketch.least, BackgroundSketch::empty) == BackgroundSketch::bins) return name;
  const auto bands = std::bit_cast<std::array<std::uint64_t, BackgroundSketch::bins / 4>>(sketch.least);
  const auto slot_of = [&](std::uint64_t band) -> std::uint32_t& {
    return slots_[band * 0x9e3779b97f4a7c15 >> (64 - slot_bits)];
  };
  std::size_t first = known_.size();
  for (const std::uint64_t band : bands) {
    const std::uint32_t slot = slot_of(band);
    if (slot != 0 && slot - 1 < first && known_[slot - 1].sketch.same_background(sketch)) first = slot - 1;
  }
  if (first < known_.size()) {
    ++repeats_;
    return known_[first].name;
  }
  if (known_.size() < capacity) {
    known_.push_back({sketch, name});
    for (const std::uint64_t band : bands) {
      if (std::uint32_t& slot = slot_of(band); slot == 0) slot = known_.size();
    }
  }
  return name;
}

}  // namespace mdctrig
