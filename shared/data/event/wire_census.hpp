#pragma once

#include <string_view>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {

/// Which wires a table has hits on. That shows when it is of another chamber, or numbered in another way,
/// although nearly each of its hits would pass.
class WireCensus {
 public:
  explicit WireCensus(const Chamber& chamber);

  /// Returns the place of the first that the chamber lacks, if any.
  std::optional<std::size_t> add(std::span<const Wire> wires);

  /// Each throws an Error that names `table`, if the hits leave no doubt.
  void refuse_counting_from_1(std::string_view table) const;
  void refuse_smaller_chamber(std::string_view table) const;

 private:
  static constexpr std::uint8_t exists = 1;
  static constexpr std::uint8_t is_hit = 2;
  /// Of the wires from `first` up to `end`.
  int count_hit(int layer, int first = 0, int end = max_wires) const;

  const Chamber& chamber_;
  std::vector<std::uint8_t> states_;  ///< By wire: those two bits.
};

}  // namespace mdctrig
