#pragma once

#include <mdspan>
#include <vector>

#include "mdctrig/chain/reference/stages.hpp"
#include "mdctrig/evaluation/by_cell.hpp"
#include "mdctrig/filter/rule.hpp"

namespace mdctrig {

/// Finds which templates fired in an event, and which hits each template kept. A segment names only the first
/// template that fired, so this class tests the segments' windows again to find the others. It does not
/// affect the trigger's decisions.
class Attribution {
 public:
  explicit Attribution(const Rule& rule);

  /// Analyses one event, given its input frame and the corresponding output frame.
  void examine(const Frame& in, const Frame& out, std::size_t event);
  /// The templates that fired. A template is listed once for each window in which it fired.
  std::span<const std::uint16_t> firings() const { return firings_; }
  /// The one template without which a kept hit on this wire would be lost, if there is one.
  std::optional<std::size_t> sole_keeper(Wire wire) const {
    const std::uint16_t keeper = keepers_[rule_.chamber().cell(wire)];
    return keeper < several ? std::optional<std::size_t>(keeper) : std::nullopt;
  }

 private:
  static constexpr std::uint16_t nobody = 0xffff;
  static constexpr std::uint16_t several = 0xfffe;

  /// Indexed by a window's row and the pattern of that row's eight cells: the set of templates whose trigger
  /// cells in that row are all hit.
  auto satisfied() { return std::mdspan(satisfied_.data(), max_rows, 256, words_); }
  /// By superlayer: the set of templates that apply there.
  auto applicable() { return std::mdspan(applicable_.data(), max_superlayers, words_); }

  void fire(int superlayer, Mask cells);
  void credit(Window window, Mask cells, std::uint16_t keeper);

  const Rule& rule_;
  std::size_t words_;  ///< The number of words in a set of templates, at one bit for each template.
  std::vector<std::uint64_t> satisfied_;
  std::vector<std::uint64_t> applicable_;

  /// For each cell: the template that retains the cell, `nobody` or `several`.
  ByCell<std::uint16_t> keepers_{rule_.chamber()};
  std::vector<std::uint16_t> firings_;
  reference::Event conditioned_{rule_.chamber()};
};

}  // namespace mdctrig
