#pragma once

#include "mdctrig/chain/cuda/event.hpp"

namespace mdctrig::cuda {

template <class Team>
MDCTRIG_HOST_DEVICE void add_dead_wires(Team& team, const Tables& tables, const Event& event) {
  // They wait in planes of their own, so that no thread writes the grid while others read it.
  team.for_each(tables.dead_wires.size(), [&](unsigned i) {
    int lit = 0;
    for (const std::uint32_t neighbour : tables.dead_wires[i].neighbours)
      lit += event.grid.test(neighbour) ? 1 : 0;
    if (lit >= 2) add_cell(event.retained, tables.dead_wires[i].place);
  });
  team.for_each(tables.rows * tables.plane_words, [&](unsigned word) {
    event.grid.words[word] |= event.retained.words[word];
    event.retained.words[word] = 0;
  });
}

/// Keeps the hits that the conditions allow, and makes the grid. False if the chamber lacks one of the wires.
template <class Team>
MDCTRIG_HOST_DEVICE bool condition(Team& team, const Tables& tables, const Event& event) {
  const EventHits& hits = event.hits;
  unsigned foreign = 0;  // Each thread has its own.
  team.pack_bits(
      hits.wires.size(),
      [&](unsigned hit) {
        const Place place = tables.places[hits.wires[hit]];
        foreign |= place.bit == Place::foreign ? 1 : 0;
        if (place.bit >= Place::masked) return false;
        if (hits.tdc != nullptr && (hits.tdc[hit] < tables.tdc_min || hits.tdc[hit] > tables.tdc_max))
          return false;
        add_cell(event.grid, place);
        return true;
      },
      event.keep);
  if (team.sum(Team::threads, [&](unsigned /*thread*/) { return foreign; }) != 0) return false;
  if (!tables.dead_wires.empty()) add_dead_wires(team, tables, event);
  return true;
}

}  // namespace mdctrig::cuda
