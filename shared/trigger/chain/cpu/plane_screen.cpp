#include "mdctrig/chain/cpu/plane_screen.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "mdctrig/chain/batch.hpp"

namespace mdctrig::cpu {
namespace {

/// Orders sets of superlayers: whether `some` has the innermost superlayer in which the two sets differ.
/// Inner superlayers have the most background, so pairs that do not apply there should share a branch.
bool reaches_further_in(std::uint64_t some, std::uint64_t others) {
  const std::uint64_t differing = some ^ others;
  return (some & differing & -differing) != 0;
}

void mark_superlayer(GridLayout::Stretch stretch, std::size_t vector_bytes, std::span<std::uint32_t> planes) {
  const std::size_t lanes = vector_bytes / sizeof planes[0];
  for (int position = stretch.start; position < stretch.start + stretch.columns; ++position) {
    const std::size_t stripe = position / vector_bytes;
    const std::size_t phase = stripe / screened_stripes * plane_phases + position % plane_phases;
    planes[phase * lanes + position % vector_bytes / plane_phases] |= 1U << stripe % screened_stripes;
  }
}

}  // namespace

PlaneScreen::PlaneScreen(Screen screen, const GridLayout& layout, std::size_t vector_bytes)
    : end(round_up(layout.superlayers.back().start + layout.superlayers.back().columns, screened_positions)) {
  const auto plane_of = [&](int cell) -> std::uint16_t {
    return (cell / window_columns * row_phases + cell % window_columns) * vector_bytes;
  };
  std::map<std::uint64_t, std::uint32_t> zone_offsets;
  const auto zone_of = [&](std::span<const Screen::Pair> pairs) {
    std::uint64_t superlayers = 0;
    for (const Screen::Pair& pair : pairs)
      superlayers |= pair.superlayers & low_bits(layout.superlayers.size());
    const auto [zone, is_new] = zone_offsets.try_emplace(superlayers, zones.size());
    if (!is_new) return zone->second;
    zones.resize(zones.size() + end / screened_stripes, 0);
    for (; superlayers != 0; superlayers &= superlayers - 1)
      mark_superlayer(layout.superlayers[std::countr_zero(superlayers)], vector_bytes,
                      std::span(zones).subspan(zone->second));
    return zone->second;
  };

  for (Screen::Branch& branch : screen.branches) {
    std::ranges::stable_sort(branch.pairs, reaches_further_in, &Screen::Pair::superlayers);
    std::span pairs = branch.pairs;
    const auto fill = [&]<std::size_t Pairs>(std::vector<Branch<Pairs>>& branches) {
      for (; pairs.size() >= Pairs; pairs = pairs.subspan(Pairs)) {
        branches.push_back({zone_of(pairs.first(Pairs)), plane_of(branch.anchor)});
        for (std::size_t i = 0; i < Pairs; ++i)
          branches.back().pairs[i] = {plane_of(pairs[i].cells[0]), plane_of(pairs[i].cells[1])};
      }
    };
    fill(of_four);
    fill(of_two);
    fill(of_one);
  }
}

}  // namespace mdctrig::cpu
