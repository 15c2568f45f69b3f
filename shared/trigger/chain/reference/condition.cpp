#include <algorithm>

#include "mdctrig/chain/reference/stages.hpp"

namespace mdctrig::reference {
namespace {

int hits_around(const Grid& grid, Cell cell) {
  int count = 0;
  for (int row = std::max(cell.row - 1, 0); row <= cell.row + 1; ++row)
    for (int column = cell.column - 1; column <= cell.column + 1; ++column)
      count += grid.has({cell.superlayer, row, column}) ? 1 : 0;
  return count;
}

}  // namespace

void condition(const Chamber& chamber, const Conditions& conditions, Event& event) {
  const EventHits& hits = event.hits;
  event.grid.clear();
  event.verdicts.resize(hits.wires.size());
  for (std::size_t hit = 0; hit < hits.wires.size(); ++hit) {
    const bool in_time = hits.tdc == nullptr || conditions.in_time(hits.tdc[hit]);
    event.verdicts[hit] = {in_time && !conditions.masks(hits.wires[hit]) ? Fate::kept : Fate::conditions};
    if (event.keeps(hit)) event.grid.add(chamber.cell(hits.wires[hit]));
  }

  std::vector<Cell> presumed;  // Added afterwards, so that no dead wire counts as another's neighbour.
  for (const Wire wire : conditions.dead)
    if (hits_around(event.grid, chamber.cell(wire)) >= 2) presumed.push_back(chamber.cell(wire));
  for (const Cell cell : presumed) event.grid.add(cell);
}

}  // namespace mdctrig::reference
