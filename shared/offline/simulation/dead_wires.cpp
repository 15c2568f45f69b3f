#include "mdctrig/simulation/dead_wires.hpp"

#include <algorithm>
#include <array>
#include <cassert>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/simulation/random.hpp"

namespace mdctrig {

DeadWires::DeadWires(const Chamber& chamber, const Damage& damage, std::uint64_t seed, std::uint64_t event)
    : chamber_(chamber), wire_share_(damage.wire_share), named_(damage.wires) {
  const auto layers = static_cast<int>(chamber.layers().size());
  assert(damage.layers <= layers);
  Random random(seed, damage.period == 0 ? 0 : event / damage.period, Random::Purpose::dead_wires);
  wire_seed_ = random.below(1 << 30);
  while (std::popcount(layers_) < damage.layers) layers_ |= std::uint64_t{1} << random.below(layers);
  for (int i = 0; i < damage.boards; ++i) {
    const int layer = random.below(layers);
    Cell cell = chamber.cell(make_wire(layer, random.below(chamber.layers()[layer].wires)));
    cell.row -= cell.row % board_rows;
    cell.column -= cell.column % board_columns;
    boards_.push_back(cell);
  }
}

bool DeadWires::contains(Wire wire) const {
  if ((layers_ >> layer_of(wire) & 1) != 0 || std::ranges::binary_search(named_, wire)) return true;
  const Cell cell = chamber_.cell(wire);
  for (const Cell& board : boards_) {
    if (cell.superlayer == board.superlayer && cell.row / board_rows == board.row / board_rows &&
        cell.column / board_columns == board.column / board_columns)
      return true;
  }
  // Hashing the wire saves drawing a random number for every wire of the chamber.
  const std::array<std::uint64_t, 2> key{wire_seed_, wire};
  return static_cast<double>(hash(std::as_bytes(std::span(key))) >> 11) * 0x1p-53 < wire_share_;
}

}  // namespace mdctrig
