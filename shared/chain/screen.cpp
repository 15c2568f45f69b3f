#include "mdctrig/chain/screen.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace mdctrig {
namespace {

CellPair pair_of(Mask cells) {
  return {static_cast<std::uint8_t>(std::countr_zero(cells)),
          static_cast<std::uint8_t>(63 - std::countl_zero(cells))};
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

/// Greedily finds pairs such that each mask contains one. Calls `visit(pair, what is left of those masks)`.
template <class Visit>
void cover(std::vector<Mask> masks, Visit visit) {
  while (!masks.empty()) {
    const Mask pair = commonest_pair(masks);
    const auto covered = std::ranges::partition(masks, [&](Mask mask) { return (mask & pair) != pair; });
    std::vector<Mask> rests;
    for (const Mask mask : covered) rests.push_back(mask & ~pair);
    masks.erase(covered.begin(), covered.end());
    visit(pair, rests);
  }
}

}  // namespace

Screen::Screen(std::span<const Template> templates, int rows) {
  std::vector<Mask> triggers;
  for (const Template& one : templates)
    if ((one.trigger & ~rows_mask(rows)) == 0) triggers.push_back(one.trigger);
  cover(triggers, [&](Mask head, const std::vector<Mask>& rests) {
    cover(rests,
          [&](Mask tail, const auto& /*untested*/) { tails.push_back(pair_of(tail == 0 ? head : tail)); });
    branches.push_back({pair_of(head), static_cast<std::uint16_t>(tails.size())});
  });
}

}  // namespace mdctrig
