#include "mdctrig/match/cuda/tables.hpp"

#include "mdctrig/match/screen.hpp"

namespace mdctrig::cuda {
namespace {

std::vector<Place> places_of(const Chamber& chamber, const GridLayout& layout) {
  std::vector<Place> places(max_layers * max_wires);
  for (std::size_t wire = 0; wire < places.size(); ++wire) {
    if (!chamber.has(wire)) continue;
    const Cell cell = chamber.cell(wire);
    places[wire].bit = cell.row * layout.size() + layout.position(cell);
    places[wire].to_copy = cell.column < window_columns ? layout.rings[cell.superlayer].columns : 0;
  }
  return places;
}

/// Branches differ in length, so threads get an even share only of a flat list.
std::vector<Term> terms_of(const Screen& screen, const GridLayout& layout) {
  const auto bit = [&](int cell) -> std::uint32_t {
    return cell / window_columns * layout.size() + cell % window_columns;
  };
  std::vector<Term> terms;
  for (const auto [head, tails_end] : screen.branches)
    while (terms.size() < tails_end) {
      const CellPair tail = screen.tails[terms.size()];
      terms.push_back({bit(head.first), bit(head.second), bit(tail.first), bit(tail.second)});
    }
  return terms;
}

std::vector<TemplateGroup> groups_of(std::span<const Template> templates) {
  std::vector<TemplateGroup> groups((templates.size() + word_bits - 1) / word_bits);
  for (std::size_t index = 0; index < templates.size(); ++index) {
    const Template& one = templates[index];
    TemplateGroup& group = groups[index / word_bits];
    const std::uint32_t bit = 1U << index % word_bits;
    for (int superlayer = 0; superlayer < max_superlayers; ++superlayer)
      if (one.applies_to(superlayer)) group.applying[superlayer] |= bit;
    for (int quarter = 0; quarter < 2 * max_rows; ++quarter)
      for (Mask hits = 0; hits < 16; ++hits)
        if ((one.trigger >> 4 * quarter & 15 & ~hits) == 0) group.satisfied[quarter][hits] |= bit;
    for (unsigned fired = 0; fired < 16; ++fired)
      if ((fired >> index % 4 & 1) != 0) group.recovered[index % word_bits / 4][fired] |= one.recovery;
  }
  return groups;
}

}  // namespace

GridLayout layout_of(const Chamber& chamber) { return {chamber, strip_words * word_bits}; }

BasicTables<Owned> make_tables(const Library& library) {
  const GridLayout layout = layout_of(library.chamber());

  return {.rows = layout.rows,
          .plane_words = layout.size() / word_bits,
          .places = places_of(library.chamber(), layout),
          .windows = layout.windows,
          .starts = layout.starts,
          .terms = terms_of(Screen(library.templates(), layout.rows), layout),
          .groups = groups_of(library.templates())};
}

}  // namespace mdctrig::cuda
