// The match stage: screens each event's windows, resolves the few that pass, and keeps what they retain.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_MATCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_MATCH_INL
#undef MDCTRIG_CPU_MATCH_INL
#else
#define MDCTRIG_CPU_MATCH_INL
#endif

#include "mdctrig/chain/cpu/grid-inl.hpp"
#include "mdctrig/chain/cpu/resolve-inl.hpp"
#include "mdctrig/chain/cpu/screen-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

template <int Rows>
HWY_NOINLINE void resolve_all(const Tables& tables, Workspace& work) {
  Candidates& candidates = work.candidates;
  const std::uint8_t* const grids = work.grids.data();
  const Window* const window_at = tables.match.windows.data();
  // Pad the candidates to a multiple of 64 with a place that has no hits, so that no template fires there.
  std::fill_n(&candidates.places[candidates.count], 64, work.empty_place);
  const std::size_t count = round_up(candidates.count, 64);
  for (std::size_t first = 0; first < count; first += vector_bytes) {
    const std::uint16_t* const places = &candidates.places[first];
    std::uint64_t* const columns = &candidates.columns[first];
    Window* const windows = &candidates.windows[first];
#pragma GCC unroll 64
    for (std::size_t lane = 0; lane < vector_bytes; ++lane) {
      const std::size_t place = places[lane];
      columns[riffled(lane)] = load_u64(grids + place);
      windows[lane] = window_at[place];
    }
  }
  for (std::size_t first = 0; first < count; first += vector_bytes) resolve<Rows>(tables, work, first);
}

/// Adds the cells that each candidate retains to its event's grid of kept cells.
HWY_NOINLINE void mark_retained(Workspace& work) {
  const std::uint16_t* const places = work.candidates.places.data();
  const std::uint64_t* const columns = work.candidates.columns.data();
  std::uint8_t* const kept = work.kept_grids.data();
  // Loading bytes that partly overlap a recent store stalls the CPU. So we visit candidates eight apart,
  // whose windows never overlap.
  for (std::size_t offset = 0; offset < window_columns; ++offset)
    for (std::size_t first = 0, count = work.candidates.count; first < count; first += 64)
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < 64; lane += window_columns) {
        std::uint8_t* const cells = kept + places[first + offset + lane];
        store_u64(load_u64(cells) | columns[first + riffled(offset) + riffled(lane)], cells);
      }
}

HWY_NOINLINE void keep_retained(const Tables& tables, Workspace& work, const Event& event) {
  for (const auto [start, columns] : tables.layout.superlayers) {
    const std::uint64_t both =
        load_u64(event.kept_grid + start) | load_u64(event.kept_grid + start + columns);
    store_u64(both, event.kept_grid + start);
    store_u64(both, event.kept_grid + start + columns);
  }
  if (!tables.conditions.dead.empty())
    intersect_grid(tables.layout, tables.conditions.live.data(), event.kept_grid);
  test_hits(tables.layout, event, event.kept_grid, work.hit_bytes.data(), event.keep);
}

template <int Rows>
HWY_INLINE void match(const Tables& tables, Workspace& work, std::span<Event> round) {
  std::uint16_t* const places = work.candidates.places.data();
  std::uint16_t* end = places;
  for (Event& event : round) {
    event.candidates_begin = end - places;
    if (!event.hits.wires.empty()) end = screen<Rows>(tables.match.screen, work, event, end);
    event.candidates_end = end - places;
    clear_grid(tables.layout, event.kept_grid);
  }
  work.candidates.count = end - places;
  resolve_all<Rows>(tables, work);
  mark_retained(work);
  for (const Event& event : round) keep_retained(tables, work, event);
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
