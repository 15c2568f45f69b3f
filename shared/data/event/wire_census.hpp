#pragma once

#include <string_view>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {

/// Records which wires of a table have hits. The pattern reveals a table that comes from another chamber or
/// counts from 1, even though nearly every single hit is valid.
class WireCensus {
 public:
  explicit WireCensus(const Chamber& chamber);

  /// Records the wires, and returns the index of the first wire that the chamber lacks, if any.
  std::optional<std::size_t> add(std::span<const Wire> wires);

  /// Both checks throw an Error that names `table`, but only if the evidence is clear.
  void refuse_counting_from_1(std::string_view table) const;
  void refuse_smaller_chamber(std::string_view table) const;

 private:
  static constexpr std::uint8_t exists = 1;
  static constexpr std::uint8_t is_hit = 2;
  /// How many of a layer's wires, from `first` up to `end`, have a hit.
  int count_hit(int layer, int first = 0, int end = max_wires) const;

  const Chamber& chamber_;
  std::vector<std::uint8_t> states_;  ///< For each wire, the bits `exists` and `is_hit`.
};

}  // namespace mdctrig
