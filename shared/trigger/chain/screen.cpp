#include "mdctrig/chain/screen.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace mdctrig {
namespace {

std::array<std::uint8_t, 2> pair_of(Mask cells) {
  return {static_cast<std::uint8_t>(std::countr_zero(cells)),
          static_cast<std::uint8_t>(63 - std::countl_zero(cells))};
}

/// The cell that the most triggers contain.
Mask commonest_cell(std::span<const Template> templates) {
  std::array<int, 64> counts{};
  for (const Template& one : templates)
    for (Mask cells = one.trigger; cells != 0; cells &= cells - 1) ++counts[std::countr_zero(cells)];
  return Mask{1} << (std::ranges::max_element(counts) - counts.begin());
}

/// The pair of cells that the most triggers contain. A trigger with fewer than two cells is returned first,
/// as it is, since no pair can cover it.
Mask commonest_pair(std::span<const Template> templates) {
  std::array<std::uint16_t, 64 * 64> counts{};
  // Among equally common pairs, prefer the one farthest apart, which is least often hit by chance.
  std::tuple<int, int, Mask> best;
  for (const Template& one : templates) {
    const Mask mask = one.trigger;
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

/// A greedy set cover: picks groups of cells (parts) until every trigger contains one. For each, calls
/// `visit(part, the templates that it covers, with the part removed from their triggers)`.
template <class Visit>
void cover(std::vector<Template> templates, Mask (*commonest)(std::span<const Template>), Visit visit) {
  while (!templates.empty()) {
    const Mask part = commonest(templates);
    const auto covered =
        std::ranges::partition(templates, [&](const Template& one) { return (one.trigger & part) != part; });
    for (Template& one : covered) one.trigger &= ~part;
    visit(part, std::vector(covered.begin(), covered.end()));
    templates.erase(covered.begin(), covered.end());
  }
}

}  // namespace

Screen::Screen(std::span<const Template> templates, int rows) {
  std::vector<Template> able(templates.begin(), templates.end());
  std::erase_if(able, [&](const Template& one) { return (one.trigger & ~rows_mask(rows)) != 0; });
  cover(able, commonest_cell, [&](Mask anchor, const std::vector<Template>& rests) {
    Branch branch{static_cast<std::uint8_t>(std::countr_zero(anchor)), {}};
    cover(rests, commonest_pair, [&](Mask cells, const std::vector<Template>& covered) {
      Pair& pair = branch.pairs.emplace_back(Pair{pair_of(cells == 0 ? anchor : cells), 0});
      for (const Template& one : covered) pair.superlayers |= one.superlayers;
    });
    branches.push_back(std::move(branch));
  });
}

}  // namespace mdctrig
