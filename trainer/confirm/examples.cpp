#include "trainer/confirm/examples.hpp"

#include <algorithm>

#include "trainer/conditioned.hpp"

namespace mdctrig::train::confirm {
namespace {

network::Measurement by_quantiles(std::vector<std::int32_t> values) {
  std::ranges::sort(values);
  const auto quantile = [&](double share) { return values[static_cast<std::size_t>(share * values.size())]; };
  network::Measurement measurement{.low = quantile(0.01), .high = quantile(0.99)};
  for (int edge = 0; edge < std::ssize(measurement.edges); ++edge)
    measurement.edges[edge] = quantile((edge + 1.0) / network::value_bins);
  return measurement;
}

}  // namespace

Network blank_network(const Chamber& chamber, const Events& events, std::uint16_t columns) {
  Network network(chamber);
  if (columns & content::tdc) network.tdc = by_quantiles(events.tdc);
  if (columns & content::adc) network.adc = by_quantiles(events.adc);
  return network;
}

std::vector<Example> make_examples(const Events& events, const Library& gate, const Conditions& conditions,
                                   const Network& network) {
  const Chamber& chamber = gate.chamber();
  std::vector<reference::Templates> templates;
  for (int superlayer = 0; superlayer < std::ssize(chamber.superlayers()); ++superlayer)
    templates.emplace_back(gate, superlayer);
  reference::Event state(chamber);

  std::vector<Example> examples(events.size());
  for (std::size_t event = 0; event < events.size(); ++event) {
    condition_event(events, event, chamber, conditions, state);
    reference::match(chamber, templates, state);
    examples[event].hits.reserve(state.kept_hits());
    for (std::size_t i = 0; i < state.verdicts.size(); ++i) {
      if (!state.keeps(i)) continue;
      const std::size_t index = events.hit_begin[event] + i;
      const Cell cell = chamber.cell(events.wires[index]);
      ExampleHit& hit = examples[event].hits.emplace_back();
      hit.column = cell.column;
      hit.layer = layer_of(events.wires[index]);
      hit.row = cell.row;
      hit.superlayer = cell.superlayer;
      hit.label = events.labels[index];
      for (int seen = 0; seen < network::seen_columns; ++seen)
        hit.patterns[seen] = state.grid.column(cell.superlayer, cell.column + seen - network::column_reach);
      if (network.tdc) hit.tdc_bin = network.tdc->bin_of(events.tdc[index]);
      if (network.adc) hit.adc_bin = network.adc->bin_of(events.adc[index]);
    }
  }
  return examples;
}

}  // namespace mdctrig::train::confirm
