// The condition stage: makes an event's grid, of the hits that the conditions allow.
// Highway includes this file once for each instruction set.
#if defined(MDCTRIG_CPU_CONDITION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_CPU_CONDITION_INL
#undef MDCTRIG_CPU_CONDITION_INL
#else
#define MDCTRIG_CPU_CONDITION_INL
#endif

#include "mdctrig/chain/cpu/grid-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::cpu::HWY_NAMESPACE {

/// Clears the row bit of each hit outside the time window, so that the hit enters no grid.
HWY_INLINE void apply_time_window(const ConditionTables& conditions, const Event& event) {
  const hn::RebindToSigned<decltype(d32)> d;
  const auto earliest = Set(d, conditions.tdc_min);
  const auto latest = Set(d, conditions.tdc_max);
  const std::int32_t* const tdc = event.hits.tdc;
  std::uint8_t* const rows = event.rows;
  for (std::size_t i = 0, count = event.hits.wires.size(); i < count; i += vector_bytes) {
    fetch_ahead<(vector_bytes + 15) / 16>(tdc + i);
    const V8 untimely = narrow_to_bytes([&](std::size_t lane) HWY_ATTR {
      const auto times = LoadU(d, tdc + i + lane);
      return VecFromMask(d, Or(Lt(times, earliest), Gt(times, latest)));
    });
    StoreU(AndNot(untimely, LoadU(d8, rows + i)), d8, rows + i);
  }
}

/// The cells of a vector of columns that have at least two hits among the eight cells around them.
HWY_INLINE V8 with_two_neighbours(V8 left, V8 own, V8 right) {
  const auto from_below = [](V8 rows) HWY_ATTR { return Add(rows, rows); };
  const auto from_above = [](V8 rows) HWY_ATTR { return hn::ShiftRight<1>(rows); };
  const V8 one_beside = Or(left, right);
  const V8 two_beside = And(left, right);
  const V8 one_in_row = Or(one_beside, own);
  const V8 two_in_row = OrAnd(two_beside, one_beside, own);
  const V8 one_below = from_below(one_in_row);
  const V8 one_above = from_above(one_in_row);
  const V8 two_in_one_row = Or3(two_beside, from_below(two_in_row), from_above(two_in_row));
  return OrAnd(OrAnd(two_in_one_row, one_below, one_above), one_beside, Or(one_below, one_above));
}

/// Copies `hits` to `grid`, with the dead wires that count as hit.
HWY_INLINE void add_dead_wires(const Tables& tables, const std::uint8_t* hits, std::uint8_t* grid) {
  const std::uint8_t* const dead = tables.conditions.dead.data();
  for (std::size_t i = 0, size = tables.layout.size(); i < size; i += vector_bytes) {
    const V8 own = Load(d8, hits + i);
    const V8 presumed = with_two_neighbours(LoadU(d8, hits + i - 1), own, LoadU(d8, hits + i + 1));
    Store(OrAnd(own, presumed, Load(d8, dead + i)), d8, grid + i);
  }
  // At the seam of a superlayer, only the copy of column 0 and the original of column 7 had their true
  // neighbours on both sides. Each overwrites its twin.
  for (const auto [start, columns] : tables.layout.superlayers) {
    grid[start] = grid[start + columns];
    grid[start + columns + window_columns - 1] = grid[start + window_columns - 1];
  }
}

/// Makes the event's grid. An event with a wire that the chamber lacks passes the later stages as an empty
/// event.
HWY_NOINLINE void condition(const Tables& tables, Workspace& work, Event& event) {
  const ConditionTables& conditions = tables.conditions;
  event.judged = tables.placement.shape_count <= 16 ? locate<1>(tables.placement, event)
                                                    : locate<max_layers / 16>(tables.placement, event);
  if (!event.judged) event.hits.wires = {};
  if (conditions.has_time_window && event.hits.tdc != nullptr) apply_time_window(conditions, event);
  pad_hits(event.positions, event.rows, event.hits.wires.size());

  std::uint8_t* const hits = conditions.dead.empty() ? event.grid : work.spare_grid();
  fill_grid(tables.layout, event.positions, event.rows, event.hits.wires.size(), hits);
  if (!conditions.live.empty()) intersect_grid(tables.layout, conditions.live.data(), hits);
  if (!conditions.dead.empty()) add_dead_wires(tables, hits, event.grid);
}

}  // namespace mdctrig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
