#include "mdctrig/match/cpu/tables.hpp"

#include <numeric>

namespace mdctrig::cpu {
namespace {

void add_template(TemplateGroup& group, int member, const Template& one, int rows) {
  const std::uint8_t bit = 1 << member;
  // Rows that the chamber lacks are never looked at, so a trigger that needs them must apply nowhere.
  if ((one.trigger & ~rows_mask(rows)) != 0) return;
  for (int superlayer = 0; superlayer < max_superlayers; ++superlayer)
    if (one.applies_to(superlayer)) group.applying[superlayer / 16][superlayer % 16] |= bit;

  for (int row = 0; row < max_rows; ++row)  // The kernel may test more rows than the chamber has.
    for (int half = 0; half < 2; ++half)
      for (unsigned nibble = 0; nibble < 16; ++nibble) {
        const unsigned needed = one.trigger >> (8 * row + 4 * half) & 15;
        if ((nibble & needed) == needed) group.satisfied[row][half][nibble] |= bit;
        if ((nibble << 4 * half & bit) != 0) group.recovered[row][half][nibble] |= one.recovery >> 8 * row;
      }
}

}  // namespace

constinit const std::array<NibbleTable, 256> compress_shuffles = [] {
  std::array<NibbleTable, 256> shuffles{};
  for (int bits = 0; bits < 256; ++bits)
    for (int byte = 0, to = 0; byte < 16; ++byte)
      if ((bits >> byte / 2 & 1) != 0) shuffles[bits][to++] = byte;
  return shuffles;
}();

void LayerTable::set(int layer, int value) {
  low[layer] = value & 255;
  high[layer] = value >> 8;
}

Tables::Tables(const Library& library)
    : layout(library.chamber(), block_positions),
      positions(layout.size()),
      screen(library.templates(), layout.rows),
      groups((library.templates().size() + 7) / 8) {
  std::iota(positions.begin(), positions.end(), 0);
  const Chamber& chamber = library.chamber();
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer) {
    const Cell first = chamber.cell(make_wire(layer, 0));
    const GridLayout::Ring ring = layout.rings[first.superlayer];
    starts.set(layer, ring.start);
    wires.set(layer, chamber.layers()[layer].wires);
    row_bits.set(layer, 1 << first.row);
    rotations.set(layer, first.column);
    if (first.column != 0) columns = std::max(columns, Columns::rotated);
    if (chamber.layers()[layer].wires != ring.columns) columns = Columns::listed;
  }
  if (columns == Columns::listed)
    for (int wire = 0; wire < max_layers * max_wires; ++wire)
      listed_columns.push_back(chamber.has(wire) ? chamber.cell(wire).column : 0);

  for (int index = 0; const Template& one : library.templates()) {
    add_template(groups[index / 8], index % 8, one, layout.rows);
    ++index;
  }
}

}  // namespace mdctrig::cpu
