// The emit stage: makes each event's segments, and then gathers those of the whole batch.
#pragma once

#include "mdctrig/chain/cuda/event.hpp"
#include "mdctrig/chain/runs.hpp"

namespace mdctrig::cuda {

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
  team.for_each(tables.plane_words, [&](unsigned word) {
    const std::uint32_t* const occupied = &event.occupied.words[word];
    const std::uint32_t after_gap =
        ~(occupied[0] | funnel(occupied[0], occupied[1], 1)) & funnel(occupied[0], occupied[1], 2);
    event.gaps.words[word] = after_gap & tables.window_starts(word);
  });

  const auto in_ring = [&](int superlayer, auto cut) {
    const GridLayout::Ring ring = tables.rings[superlayer];
    const auto eight_from = [&](int column) -> unsigned {
      return event.occupied.byte_at(ring.start + column);
    };
    cut(ring.columns, eight_from, [&](int column, int width) {
      const int position = ring.start + column;
      event.starts.add(position, 1);
      arrays.segment_hits[event.first_position + position] =
          window_at(tables, event.grid, position) & first_column * low_bits(width);
      arrays.merged_templates[event.first_position + position] =
          template_over(tables, arrays, event, position);
    });
  };
  team.for_each_set_bit(event.gaps.first(tables.plane_words), [&](unsigned position, unsigned /*rank*/) {
    const Window start = tables.windows[position + 2];
    in_ring(superlayer_of(start), [&](int columns, auto eight_from, auto emit) {
      cut_run(column_of(start), columns, eight_from, emit);
    });
  });
  team.for_each(tables.rings.size(), [&](unsigned superlayer) {
    in_ring(superlayer,
            [](int columns, auto eight_from, auto emit) { cut_closed_run(columns, eight_from, emit); });
  });
}

/// Leaves the event's segments at their positions. Returns how many there are.
template <class Team>
MDCTRIG_HOST_DEVICE unsigned emit(Team& team, const Tables& tables, const DeviceArrays& arrays,
                                  const Event& event, bool judged) {
  const bool merged = tables.segmenting == Segmenting::merged;
  if (merged && judged) merge_segments(team, tables, arrays, event);
  return team.sum(tables.plane_words, [&](unsigned word) {
    const std::uint32_t starts = merged ? event.starts.words[word] : event.fired.words[word];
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
