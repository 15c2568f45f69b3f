#include "mdctrig/match/cuda/tables.hpp"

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

std::vector<TemplateGroup> groups_of(std::span<const Template> templates, int rows) {
  std::vector<TemplateGroup> groups((templates.size() + word_bits - 1) / word_bits);
  for (std::size_t index = 0; index < templates.size(); ++index) {
    const Template& one = templates[index];
    TemplateGroup& group = groups[index / word_bits];
    const std::uint32_t bit = 1U << index % word_bits;
    for (int superlayer = 0; superlayer < max_superlayers; ++superlayer)
      if (one.fires(superlayer, rows_mask(rows))) group.applying[superlayer] |= bit;
    for (int quarter = 0; quarter < 2 * rows; ++quarter)
      for (Mask hits = 0; hits < 16; ++hits)
        if ((one.trigger >> 4 * quarter & 15 & ~hits) == 0) group.satisfied[quarter][hits] |= bit;
  }
  return groups;
}

}  // namespace

GridLayout layout_of(const Chamber& chamber) { return {chamber, 64}; }

BasicTables<Owned> make_tables(const Library& library) {
  const GridLayout layout = layout_of(library.chamber());
  const Screen screen(library.templates(), layout.rows);
  return {.rows = layout.rows,
          .plane_words = layout.size() / word_bits,
          .places = places_of(library.chamber(), layout),
          .windows = layout.windows,
          .starts = layout.starts,
          .branches = screen.branches,
          .tails = screen.tails,
          .groups = groups_of(library.templates(), layout.rows),
          .templates = {library.templates().begin(), library.templates().end()}};
}

}  // namespace mdctrig::cuda
