#pragma once

#include <mdspan>
#include <vector>

#include "mdctrig/chain/reference/stages.hpp"
#include "mdctrig/evaluation/by_cell.hpp"
#include "mdctrig/filter/rule.hpp"

namespace mdctrig {

/// Which templates did what in an event. A segment names only the first template that fired, so this goes
/// through the matcher's segments again to find the others. It decides nothing.
class Attribution {
 public:
  explicit Attribution(const Rule& rule);

  /// Takes in one event of an input frame and of its output.
  void examine(const Frame& in, const Frame& out, std::size_t event);
  /// The templates that fired, each once for every window in which it did.
  std::span<const std::uint16_t> firings() const { return firings_; }
  /// The one template without which a kept hit on this wire would be lost, if there is one.
  std::optional<std::size_t> sole_keeper(Wire wire) const {
    const std::uint16_t keeper = keepers_[rule_.chamber().cell(wire)];
    return keeper < several ? std::optional<std::size_t>(keeper) : std::nullopt;
  }

 private:
  static constexpr std::uint16_t nobody = 0xffff;
  static constexpr std::uint16_t several = 0xfffe;

  /// By row and its eight cells: the set of templates whose trigger asks no more of that row.
  auto satisfied() { return std::mdspan(satisfied_.data(), max_rows, 256, words_); }
  /// By superlayer: the set of templates that apply there.
  auto applicable() { return std::mdspan(applicable_.data(), max_superlayers, words_); }

  void fire(int superlayer, Mask cells);
  void credit(Window window, Mask cells, std::uint16_t keeper);

  const Rule& rule_;
  std::size_t words_;  ///< In a set of templates, a bit each.
  std::vector<std::uint64_t> satisfied_;
  std::vector<std::uint64_t> applicable_;

  ByCell<std::uint16_t> keepers_{rule_.chamber()};  ///< The template that retains it, `nobody` or `several`.
  std::vector<std::uint16_t> firings_;
  reference::Event conditioned_{rule_.chamber()};
};

}  // namespace mdctrig
