// The emit stage: makes the segments. The kept hits are written by compact-inl.hpp.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_EMIT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_EMIT_INL
#undef MDCTRIG_CPU_EMIT_INL
#else
#define MDCTRIG_CPU_EMIT_INL
#endif

#include "mdctrig/chain/cpu/transpose-inl.hpp"
#include "mdctrig/chain/runs.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// How many of the bits before bit `end` are set.
HWY_INLINE std::uint32_t rank_of(const std::uint64_t* bits, std::size_t end) {
  std::uint32_t rank = 0;
  for (std::size_t word = 0; word < words_for_bits(end); ++word)
    rank += std::popcount(bits[word] & low_bits(end - 64 * word));
  return rank;
}

/// As `compress`, for 64 masks in `riffled` order. That order keeps pairs of masks together, so each pair is
/// loaded as one 16-byte block.
HWY_INLINE void compress_riffled(const Mask* masks, std::uint64_t bits, Mask* to) {
  const auto doubled = [](std::uint64_t some) HWY_ATTR { return 3 * deposit_bits(some, 0x5555555555555555); };
  const std::array halves{doubled(bits), doubled(bits >> 32)};
  auto* end = reinterpret_cast<std::uint32_t*>(to);
#pragma GCC unroll 16
  for (std::size_t lane = 0; lane < 64; lane += Lanes(d64)) {
    const auto next = load_blocks(d64, [&](std::size_t pair) { return masks + riffled(lane + 2 * pair); });
    const std::uint64_t some = halves[lane / 32] >> lane % 32 * 2 & low_bits(Lanes(d32));
    StoreU(compress_lanes(BitCast(d32, next), some), d32, end);
    end += std::popcount(some);
  }
}

/// Writes a segment for each candidate window in which a template fired, for all events of the round at once.
HWY_NOINLINE void emit_windows(const Tables& tables, Workspace& work, std::span<const Event> round,
                               BatchMemory& memory, std::size_t first_event) {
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
    compress_riffled(&candidates.retained[first], fired, &memory.segment_hits[end]);
    end += std::popcount(fired);
  }
  if (!tables.conditions.dead.empty())
    for (std::size_t i = begin; i < end; ++i)
      memory.segment_hits[i] &= ~tables.conditions.dead_cells[memory.segment_windows[i]];
  for (const Event& event : round)
    memory.segment_begin[++first_event] = begin + rank_of(candidates.fired.data(), event.candidates_end);
}

/// Lists each position at which two empty columns come before a run. For a run that starts at column 0 or 1,
/// that position is at the end of its superlayer.
HWY_INLINE std::span<const std::uint16_t> list_gaps(const GridLayout& layout, Workspace& work,
                                                    const std::uint8_t* grid) {
  std::uint8_t* const occupied = work.occupied.data();
  for (std::size_t i = 0, size = layout.size(); i < size; i += vector_bytes)
    StoreMaskBits(d8, Ne(Load(d8, grid + i), Zero(d8)), occupied + i / 8);

  std::uint16_t* end = work.gaps.data();
  for (int block = 0; block < layout.size(); block += block_positions) {
#pragma GCC unroll 4
    for (std::size_t byte = 0; byte < block_positions / 8; byte += vector_bytes) {
      const auto own = BitCast(d64, Load(d8, occupied + block / 8 + byte));
      const auto later = BitCast(d64, LoadU(d8, occupied + block / 8 + byte + 1));
      const auto next = Or(hn::ShiftRight<1>(own), hn::ShiftLeft<7>(later));
      const auto next_but_one = Or(hn::ShiftRight<2>(own), hn::ShiftLeft<6>(later));
      const auto columns = LoadU(d64, &layout.starts[(block / 8 + byte) / 8]);
      Store(BitCast(d8, And(AndNot(Or(own, next), next_but_one), columns)), d8, &work.block_bits[byte]);
    }
    end = list_set_bits(work, block, end);
  }
  return {work.gaps.data(), end};
}

/// The event's merged segments, in order.
HWY_INLINE std::span<const Cut> cut_runs(const GridLayout& layout, Workspace& work,
                                         const std::uint8_t* grid) {
  Cut* const cuts = work.cuts.data();
  Cut* end = cuts;
  const std::uint8_t* const occupied = work.occupied.data();
  const auto bits_from = [occupied](std::size_t position) HWY_ATTR {
    return static_cast<unsigned>(load_u64(occupied + position / 8) >> position % 8);
  };
  const auto eight_from = [&](GridLayout::Stretch stretch) {
    return [=](int column) HWY_ATTR { return bits_from(stretch.start + column) & 0xff; };
  };
  const auto emit = [&](GridLayout::Stretch stretch) {
    return [&, stretch](int column, int width) HWY_ATTR {
      // An insertion sort. Only a run that wraps around, or closes on itself, gives segments out of order.
      const Cut cut{std::uint16_t(stretch.start + column), std::uint16_t(width)};
      Cut* place = end++;
      for (; HWY_UNLIKELY(place != cuts && place[-1].position > cut.position); --place) *place = place[-1];
      *place = cut;
    };
  };
  const Window* const windows = layout.windows.data();
  const GridLayout::Stretch* const superlayers = layout.superlayers.data();
  for (const std::size_t gap : list_gaps(layout, work, grid)) {
    // The fast path: most runs are one segment, and start far enough from their superlayer's seam that the
    // copied columns include their end.
    const unsigned ends = run_ends(bits_from(gap + 2));
    if (HWY_LIKELY((ends & low_bits(window_columns + 1)) != 0 && windows[gap + 3] == windows[gap] + 3)) {
      *end++ = {std::uint16_t(gap + 2), std::uint16_t(std::countr_zero(ends))};
      continue;
    }
    const Window start = windows[gap + 2];
    const GridLayout::Stretch stretch = superlayers[superlayer_of(start)];
    cut_run(column_of(start), stretch.columns, eight_from(stretch), emit(stretch));
  }
  for (const GridLayout::Stretch stretch : layout.superlayers)
    cut_closed_run(stretch.columns, eight_from(stretch), emit(stretch));
  return {cuts, end};
}

/// The least of eight values.
HWY_INLINE std::uint16_t least_of_eight(const std::uint16_t* values) {
  const hn::Full128<std::uint16_t> d;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  return _mm_cvtsi128_si32(_mm_minpos_epu16(LoadU(d, values).raw));
#else
  return GetLane(MinOfLanes(d, LoadU(d, values)));
#endif
}

/// Transposes each mask from a byte per column to a byte per row. It works in whole vectors, and so may also
/// change masks past the end.
HWY_INLINE void transpose_masks(std::span<Mask> masks) {
  for (std::size_t i = 0; i < masks.size(); i += Lanes(d64))
    StoreU(BitCast(d64, transpose_lanes(BitCast(d8, LoadU(d64, &masks[i])))), d64, &masks[i]);
}

/// Returns an array by position. Each entry is the lowest-numbered template that fired in the window starting
/// seven columns earlier. So the windows that cover a column are the eight entries from its position on.
HWY_INLINE const std::uint16_t* map_templates(const Tables& tables, Workspace& work, const Event& event) {
  constexpr int reach = window_columns - 1;
  std::uint16_t* const map = work.template_map.data();
#pragma GCC unroll 8
  for (std::size_t i = 0, size = tables.layout.size(); i < size; i += vector_words)
    Store(Set(d16, 0xffff), d16, map + i);
  const std::uint16_t* const places = work.candidates.places.data();
  const std::uint16_t* const templates = work.candidates.templates.data();
  const std::ptrdiff_t shift = reach - (event.grid - work.grids.data());
#pragma GCC unroll 4
  for (std::size_t i = event.candidates_begin, end = event.candidates_end; i < end; ++i)
    map[places[i] + shift] = templates[i];
  for (const auto [start, columns] : tables.layout.superlayers)
    std::memcpy(map + start, map + start + columns, reach * sizeof *map);
  return map;
}

HWY_NOINLINE HWY_FLATTEN void emit_merged(const Tables& tables, Workspace& work, const Event& event,
                                          BatchMemory& memory, std::size_t number) {
  const std::uint16_t* const templates = map_templates(tables, work, event);
  const std::uint8_t* const kept = event.kept_grid;
  const Window* const window_at = tables.layout.windows.data();
  const std::uint32_t begin = memory.segment_begin[number];
  std::uint32_t end = begin;
  for (const auto [position, width] : cut_runs(tables.layout, work, kept)) {
    memory.segment_windows[end] = window_at[position];
    memory.segment_templates[end] = least_of_eight(templates + position);
    memory.segment_hits[end++] = load_u64(kept + position) & ~Mask{0} >> 8 * (window_columns - width);
  }
  transpose_masks({&memory.segment_hits[begin], end - begin});
  memory.segment_begin[number + 1] = end;
}

/// Emits the events of a round, the first of which is event `first_event` of the batch.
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
