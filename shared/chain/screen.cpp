#include "mdctrig/chain/screen.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace mdctrig {
namespace {

Screen::Pair pair_of(Mask cells) {
  return {static_cast<std::uint8_t>(std::countr_zero(cells)),
          static_cast<std::uint8_t>(63 - std::countl_zero(cells))};
}

/// The cell that the most masks contain.
Mask commonest_cell(std::span<const Mask> masks) {
  std::array<int, 64> counts{};
  for (const Mask mask : masks)
    for (Mask cells = mask; cells != 0; cells &= cells - 1) ++counts[std::countr_zero(cells)];
  return Mask{1} << (std::ranges::max_element(counts) - counts.begin());
}

/// The two cells that the most masks contain; or a mask of fewer, as nothing else can stand for that one.
Mask commonest_pair(std::span<const Mask> masks) {
  std::array<std::uint16_t, 64 * 64> counts{};
  // Of pairs that are as common, the one farthest apart is least often hit by chance.
  std::tuple<int, int, Mask> best;
  for (const Mask mask : masks) {
    if ((mask & (mask - 1)) == 0) return mask;
    for (Mask lower = mask; lower != 0; lower &= lower - 1)
      for (Mask upper = lower & (lower - 1); upper != 0; upper &= upper - 1) {
        const int first = std::countr_zero(lower);
        const int second = std::countr_zero(upper);
        best = std::max(best,
                        {++counts[64 * first + second], second - first, (lower & -lower) | (upper & -upper)});
      }
  }
  return std::get<Mask>(best);
}

/// Greedily finds parts such that each mask contains one. Calls `visit(part, what is left of those masks)`.
template <class Visit>
void cover(std::vector<Mask> masks, Mask (*commonest)(std::span<const Mask>), Visit visit) {
  while (!masks.empty()) {
    const Mask part = commonest(masks);
    const auto covered = std::ranges::partition(masks, [&](Mask mask) { return (mask & part) != part; });
    std::vector<Mask> rests;
    for (const Mask mask : covered) rests.push_back(mask & ~part);
    masks.erase(covered.begin(), covered.end());
    visit(part, rests);
  }
}

}  // namespace

Screen::Screen(std::span<const Template> templates, int rows) {
  std::vector<Mask> triggers;
  for (const Template& one : templates)
    if ((one.trigger & ~rows_mask(rows)) == 0) triggers.push_back(one.trigger);
  cover(triggers, commonest_cell, [&](Mask anchor, const std::vector<Mask>& rests) {
    cover(rests, commonest_pair,
          [&](Mask pair, const auto& /*untested*/) { pairs.push_back(pair_of(pair == 0 ? anchor : pair)); });
    branches.push_back(
        {static_cast<std::uint8_t>(std::countr_zero(anchor)), static_cast<std::uint16_t>(pairs.size())});
  });
}

}  // namespace mdctrig
