#include "mdctrig/chain/cuda/tables.hpp"

#include "mdctrig/chain/screen.hpp"

namespace mdctrig::cuda {
namespace {

Place place_of(Cell cell, const GridLayout& layout) {
  return {std::uint32_t(cell.row * layout.size() + layout.position(cell)),
          std::uint32_t(layout.to_copy(cell))};
}

std::vector<Place> places_of(const Chamber& chamber, const Conditions& conditions, const GridLayout& layout) {
  std::vector<Place> places(max_layers * max_wires);
  for (std::size_t wire = 0; wire < places.size(); ++wire)
    if (chamber.has(wire))
      places[wire] = conditions.masks(wire) ? Place{Place::masked} : place_of(chamber.cell(wire), layout);
  return places;
}

std::vector<DeadWire> dead_wires_of(const Chamber& chamber, const Conditions& conditions,
                                    const GridLayout& layout) {
  std::vector<DeadWire> dead_wires;
  for (const Wire wire : conditions.dead) {
    const Cell cell = chamber.cell(wire);
    std::uint32_t* neighbour = dead_wires.emplace_back(DeadWire{place_of(cell, layout)}).neighbours;
    for (const int up : {-1, 0, 1})
      for (const int along : {-1, 0, 1}) {
        if (up == 0 && along == 0) continue;
        const Wire next =
            chamber.wire_at({cell.superlayer, cell.row + up, cell.column + along}).value_or(wire);
        *neighbour++ = place_of(chamber.cell(next), layout).bit;
      }
  }
  return dead_wires;
}

NetworkTables<Owned> network_of(const Library& library) {
  const Network* const network = library.network();
  if (network == nullptr) return {};
  NetworkTables<Owned> tables{.columns = network->columns,
                              .layers = network->layers,
                              .rings = network->rings,
                              .score = {network->threshold, network->hidden_weights, network->score_weights}};
  for (int layer = 0; layer < std::ssize(network->layers); ++layer)
    tables.rows.push_back(library.chamber().cell(make_wire(layer, 0)).row);
  if (network->tdc) tables.tdc.push_back(*network->tdc);
  if (network->adc) tables.adc.push_back(*network->adc);
  return tables;
}

/// Branches differ in size, so threads get an even share only of a flat list.
std::vector<Term> terms_of(const Screen& screen, const GridLayout& layout) {
  const auto bit = [&](int cell) -> std::uint32_t {
    return cell / window_columns * layout.size() + cell % window_columns;
  };
  std::vector<Term> terms;
  for (const auto& [anchor, pairs] : screen.branches)
    for (const Screen::Pair& pair : pairs)
      terms.push_back({bit(anchor), bit(pair.cells[0]), bit(pair.cells[1])});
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

BasicTables<Owned> make_tables(const Library& library, const Conditions& conditions) {
  const Chamber& chamber = library.chamber();
  const GridLayout layout = layout_of(chamber);
  return {.rows = layout.rows,
          .plane_words = layout.size() / word_bits,
          .tdc_min = conditions.tdc_min,
          .tdc_max = conditions.tdc_max,
          .segmenting = library.segmenting(),
          .rings = layout.rings,
          .windows = layout.windows,
          .starts = layout.starts,
          .places = places_of(chamber, conditions, layout),
          .dead_wires = dead_wires_of(chamber, conditions, layout),
          .dead_cells = conditions.dead_cells_by_window(chamber),
          .terms = terms_of(Screen(library.templates(), layout.rows), layout),
          .groups = groups_of(library.templates()),
          .network = network_of(library)};
}

}  // namespace mdctrig::cuda
