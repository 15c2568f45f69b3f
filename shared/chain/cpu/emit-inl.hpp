// The emit stage: makes the segments. compact-inl.hpp has its other half, for the hits.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_EMIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_EMIT_INL
#undef MDCTRIG_CPU_EMIT_INL
#else
#define MDCTRIG_CPU_EMIT_INL
#endif

#include "mdctrig/chain/cpu/vectors-inl.hpp"
#include "mdctrig/chain/run_cutter.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// How many of the bits before bit `end` are set.
HWY_INLINE std::uint32_t rank_of(const std::uint64_t* bits, std::size_t end) {
  std::uint32_t rank = 0;
  for (std::size_t word = 0; word < words_for_bits(end); ++word)
    rank += std::popcount(bits[word] & low_bits(end - 64 * word));
  return rank;
}

/// A segment for each candidate that fired, for the whole round at once.
HWY_NOINLINE void emit_windows(const Tables& tables, Workspace& work, std::span<const Event> round,
                               BatchMemory& memory, std::size_t first_event) {
  static constexpr auto slots = [] {
    std::array<std::uint8_t, 64> all{};
    for (std::size_t lane = 0; lane < all.size(); ++lane) all[lane] = riffled(lane);
    return all;
  }();
  const Candidates& candidates = work.candidates;
  const std::uint32_t begin = memory.segment_begin[first_event];
  std::uint32_t end = begin;
  for (std::size_t first = 0; first < candidates.count; first += 64) {
    const std::uint64_t fired = candidates.fired[first / 64];
    fetch_ahead<2>(&memory.segment_windows[end]);
    fetch_ahead<2>(&memory.segment_templates[end]);
    fetch_ahead<6>(&memory.segment_hits[end]);
    compress(&candidates.windows[first], fired, &memory.segment_windows[end]);
    compress(&candidates.templates[first], fired, &memory.segment_templates[end]);
    const Mask* const retained = &candidates.retained[first];
    Mask* hits = &memory.segment_hits[end];
#pragma GCC unroll 64
    for (std::size_t lane = 0; lane < 64; ++lane) {
      *hits = retained[slots[lane]];
      hits += fired >> lane & 1;
    }
    end += std::popcount(fired);
  }
  if (!tables.conditions.dead.empty())
    for (std::size_t i = begin; i < end; ++i)
      memory.segment_hits[i] &= ~tables.conditions.dead_cells[memory.segment_windows[i]];
  for (const Event& event : round)
    memory.segment_begin[++first_event] = begin + rank_of(candidates.fired.data(), event.candidates_end);
}

/// Lists the positions of the grid that are not empty, and one past the grid's end.
HWY_INLINE void list_occupied(const GridLayout& layout, Workspace& work, const std::uint8_t* grid,
                              std::uint16_t* to) {
  for (int block = 0; block < layout.size(); block += block_positions) {
    for (std::size_t i = 0; i < block_positions; i += 64)
      store_u64(nonzero_bytes(grid + block + i) & layout.starts[(block + i) / 64], &work.block_bits[i / 8]);
    to = list_set_bits(work, block, to);
  }
  *to = layout.size();
}

/// Writes where each of a ring's segments starts, and takes its columns off `occupied`. Returns the starts'
/// end.
HWY_INLINE std::uint16_t* cut_ring(GridLayout::Ring ring, const std::uint16_t*& occupied,
                                   std::uint16_t* starts) {
  const std::uint16_t* const first = occupied;
  RunCutter cutter;
  const auto lap = [&] {
    std::uint16_t* next = starts;
    for (occupied = first; *occupied < ring.start + ring.columns; ++occupied) {
      *next = *occupied;
      next += cutter.starts_segment(*occupied) ? 1 : 0;
    }
    return next;
  };
  std::uint16_t* const end = lap();
  return cutter.wrap_around(*first, ring.columns) ? lap() : end;
}

/// Turns windows' masks from a byte a column to a byte a row, and as many more as fill a vector.
HWY_INLINE void transpose_masks(std::span<Mask> masks) {
  for (std::size_t i = 0; i < masks.size(); i += Lanes(d64)) {
    auto cells = LoadU(d64, masks.data() + i);
    for_each_constant<0, 3>([&](auto step) HWY_ATTR {
      // Swaps the corners of each square of 2, then 4, then 8 cells a side.
      constexpr std::array<Mask, 3> corners{0x00aa00aa00aa00aa, 0x0000cccc0000cccc, 0x00000000f0f0f0f0};
      constexpr int distance = 7 << step();
      const auto change = And(Xor(cells, hn::ShiftRight<distance>(cells)), Set(d64, corners[step]));
      cells = Xor(Xor(cells, change), hn::ShiftLeft<distance>(change));
    });
    StoreU(cells, d64, masks.data() + i);
  }
}

/// By position: the lowest-numbered template that fired in the window that starts seven columns before, so
/// that the windows over a column are the eight values from its position on.
HWY_INLINE const std::uint16_t* map_templates(const Tables& tables, Workspace& work, const Event& event) {
  constexpr int reach = window_columns - 1;
  std::uint16_t* const map = work.template_map.data();
  std::memset(map, 0xff, tables.layout.size() * sizeof *map);
  const std::uint16_t* const places = work.candidates.places.data();
  const std::uint16_t* const templates = work.candidates.templates.data();
  const std::ptrdiff_t shift = reach - (event.grid - work.grids.data());
#pragma GCC unroll 4
  for (std::size_t i = event.candidates_begin, end = event.candidates_end; i < end; ++i)
    map[places[i] + shift] = templates[i];
  for (const auto [start, columns] : tables.layout.rings)
    std::memcpy(map + start, map + start + columns, reach * sizeof *map);
  return map;
}

HWY_NOINLINE void emit_merged(const Tables& tables, Workspace& work, const Event& event, BatchMemory& memory,
                              std::size_t number) {
  const std::uint16_t* const templates = map_templates(tables, work, event);
  const std::uint8_t* const kept = event.kept_grid;
  list_occupied(tables.layout, work, kept, work.occupied.data());

  // Each ring's starts are followed in `limits` by where its first segment would start a turn later.
  std::uint16_t* const starts = work.segment_starts.data();
  std::uint16_t* const limits = work.segment_limits.data();
  std::size_t count = 0;
  const std::uint16_t* occupied = work.occupied.data();
  std::array<std::pair<std::uint16_t, std::uint16_t>, max_superlayers> closings;
  for (auto closing = closings.begin(); const GridLayout::Ring ring : tables.layout.rings) {
    const std::size_t first = std::exchange(count, cut_ring(ring, occupied, starts + count) - starts);
    *closing++ = {count == first ? 0 : count, starts[first] + ring.columns};
  }
  std::memcpy(limits, starts, count * sizeof *starts);
  for (const auto& [index, limit] : std::span(closings).first(tables.layout.rings.size()))
    limits[index] = limit;

  const std::uint32_t begin = memory.segment_begin[number];
  const Window* const window_at = tables.layout.windows.data();
  const hn::Full128<std::uint16_t> over_column;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t start = starts[i];
    memory.segment_windows[begin + i] = window_at[start];
    memory.segment_templates[begin + i] =
        GetLane(MinOfLanes(over_column, LoadU(over_column, templates + start)));
    memory.segment_hits[begin + i] = load_u64(kept + start) & low_bits(8 * (limits[i + 1] - start));
  }
  transpose_masks({&memory.segment_hits[begin], count});
  memory.segment_begin[number + 1] = begin + count;
}

/// For the events of a round, of which the first is `first_event` of the batch.
HWY_INLINE void emit(const Tables& tables, Workspace& work, std::span<const Event> round, BatchMemory& memory,
                     std::size_t first_event) {
  if (tables.segmenting == Segmenting::by_window) emit_windows(tables, work, round, memory, first_event);
  for (std::size_t number = first_event; const Event& event : round) {
    if (tables.segmenting == Segmenting::merged) emit_merged(tables, work, event, memory, number);
    memory.kept_hits[number++] =
        event.judged ? rank_of(event.keep, event.hits.wires.size()) : BatchMemory::unjudged;
  }
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
