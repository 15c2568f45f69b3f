#pragma once

#include <vector>

#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig {

/// How much of the chamber gives no hits.
struct Damage {
  double wire_share = 0;  ///< Each wire is dead with this probability.
  int boards = 0;
  int layers = 0;
  /// The random wires, boards and layers are drawn again after this many events; 0 for never.
  std::uint64_t period = 0;
  std::vector<Wire> wires;  ///< Sorted. These are dead in every event.

  bool any() const { return wire_share > 0 || boards > 0 || layers > 0 || !wires.empty(); }
};

/// The wires that are dead during one event.
class DeadWires {
 public:
  /// A front-end board reads this many neighbouring layers of a superlayer, and this many columns.
  static constexpr int board_rows = 3;
  static constexpr int board_columns = 16;

  /// The chamber and the damage must outlive this object.
  DeadWires(const Chamber& chamber, const Damage& damage, std::uint64_t seed, std::uint64_t event);

  bool contains(Wire wire) const;

 private:
  const Chamber& chamber_;
  double wire_share_;
  std::span<const Wire> named_;
  std::uint64_t wire_seed_ = 0;
  std::uint64_t layers_ = 0;  ///< A bit for each layer, set if the layer is dead.
  std::vector<Cell> boards_;  ///< The first cell of each dead board.
};

}  // namespace mdctrig
