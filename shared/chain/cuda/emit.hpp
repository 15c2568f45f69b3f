// The emit stage: makes each event's segments, and then gathers those of the whole batch.
#pragma once

#include "mdctrig/chain/cuda/event.hpp"
#include "mdctrig/chain/run_cutter.hpp"

namespace mdctrig::cuda {

/// Marks in `starts`, copies included, where the segments of a ring start, whose columns with hits are
/// `occupied`.
MDCTRIG_HOST_DEVICE void cut_ring(GridLayout::Ring ring, Planes occupied, Planes starts) {
  RunCutter cutter;
  int first = -1;
  const auto lap = [&](auto at_start) {
    for (int base = 0; base < ring.columns; base += word_bits)
      for (std::uint32_t bits = occupied.word_at(ring.start + base) & low_bits(ring.columns - base);
           bits != 0; bits &= bits - 1) {
        const int column = base + lowest_bit(bits);
        first = first < 0 ? column : first;
        if (cutter.starts_segment(column)) at_start(column);
      }
  };
  lap([](int /*column*/) {});
  cutter.wrap_around(first, ring.columns);
  lap([&](int column) {
    starts.add(ring.start + column, 1);
    if (column < window_columns) starts.add(ring.start + ring.columns + column, 1);
  });
}

/// The lowest-numbered template that fired in a window over the column at `position`.
MDCTRIG_HOST_DEVICE std::uint16_t template_over(const Tables& tables, const DeviceArrays& arrays,
                                                const Event& event, int position) {
  const GridLayout::Ring ring = tables.rings[superlayer_of(tables.windows[position])];
  std::uint16_t lowest = max_templates;
  for (int start = position; start > position - window_columns; --start) {
    const int wrapped = start < ring.start ? start + ring.columns : start;
    if (!event.fired.test(wrapped)) continue;
    const std::uint16_t fired = arrays.fired_templates[event.first_position + wrapped];
    lowest = fired < lowest ? fired : lowest;
  }
  return lowest;
}

template <class Team>
MDCTRIG_HOST_DEVICE void merge_segments(Team& team, const Tables& tables, const DeviceArrays& arrays,
                                        const Event& event) {
  // The grid has served, and now takes the kept hits.
  team.for_each(tables.rows * tables.plane_words, [&](unsigned word) { event.grid.words[word] = 0; });
  team.for_each(event.hits.wires.size(), [&](unsigned hit) {
    if (event.keeps(hit)) add_cell(event.grid, tables.places[event.hits.wires[hit]]);
  });
  team.for_each(tables.plane_words, [&](unsigned word) {
    for (int row = 0; row < tables.rows; ++row)
      event.occupied.words[word] |= event.grid.words[row * tables.plane_words + word];
  });
  team.for_each(tables.rings.size(),
                [&](unsigned ring) { cut_ring(tables.rings[ring], event.occupied, event.starts); });

  team.for_each_set_bit(event.starts.first(tables.plane_words), [&](unsigned position, unsigned /*rank*/) {
    if ((tables.window_starts(position / word_bits) >> position % word_bits & 1) == 0) return;
    const int width = 1 + lowest_bit(event.starts.byte_at(position + 1) | 1 << (window_columns - 1));
    arrays.segment_hits[event.first_position + position] =
        window_at(tables, event.grid, position) & first_column * low_bits(width);
    arrays.merged_templates[event.first_position + position] = template_over(tables, arrays, event, position);
  });
}

/// Leaves the event's segments at their positions. Returns how many there are.
template <class Team>
MDCTRIG_HOST_DEVICE unsigned emit(Team& team, const Tables& tables, const DeviceArrays& arrays,
                                  const Event& event, bool judged) {
  const bool merged = tables.segmenting == Segmenting::merged;
  if (merged && judged) merge_segments(team, tables, arrays, event);
  return team.sum(tables.plane_words, [&](unsigned word) {
    const std::uint32_t starts =
        merged ? event.starts.words[word] & tables.window_starts(word) : event.fired.words[word];
    arrays.segment_starts[event.first_position / word_bits + word] = starts;
    return count_bits(starts);
  });
}

/// Compacts one event's segments, once all are decided, for the pass that starts at event `first`. Its
/// offsets are written even if its segments do not fit, which is how the host finds the end of the pass.
template <class Team>
MDCTRIG_HOST_DEVICE void gather_event(Team& team, const Tables& tables, const DeviceArrays& arrays,
                                      unsigned first, unsigned event) {
  BatchMemory& memory = *arrays.memory;
  const unsigned begin =
      team.sum(event - first, [&](unsigned i) { return arrays.segment_counts[first + i]; });
  const unsigned end = begin + arrays.segment_counts[event];
  team.for_each(1, [&](unsigned) {
    if (event == first) memory.segment_begin[event] = 0;
    memory.segment_begin[event + 1] = end;
  });
  if (end > batch_segments) return;

  const std::size_t first_position = event * tables.windows.size();
  const std::uint16_t* const templates =
      tables.segmenting == Segmenting::merged ? arrays.merged_templates : arrays.fired_templates;
  team.for_each_set_bit(
      std::span<const std::uint32_t>(&arrays.segment_starts[first_position / word_bits], tables.plane_words),
      [&](unsigned position, unsigned rank) {
        const Window window = tables.windows[position];
        const Mask dead = tables.dead_cells.empty() ? 0 : tables.dead_cells[window];
        memory.segment_windows[begin + rank] = window;
        memory.segment_templates[begin + rank] = templates[first_position + position];
        memory.segment_hits[begin + rank] = arrays.segment_hits[first_position + position] & ~dead;
      });
}

}  // namespace mdctrig::cuda
