// Sorts an event's hits by cell, and looks up their wires.
#if defined(MDCTRIG_TRACKING_SORT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_SORT_INL
#undef MDCTRIG_TRACKING_SORT_INL
#else
#define MDCTRIG_TRACKING_SORT_INL
#endif

#include <algorithm>

#include "mdctrig/tracking/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// Calls `write(i, read(i))` for each i below `count`. A load may have to wait until the address of each
/// earlier store is known, as on hosts that disable speculative store bypass. So several reads come before
/// their writes.
template <class Read, class Write>
HWY_INLINE void scatter(int count, Read read, Write write) {
  constexpr int group = 8;
  int first = 0;
  for (; first + group <= count; first += group) {
    std::array<decltype(read(0)), group> values;
#pragma GCC unroll 8
    for (int i = 0; i < group; ++i) values[i] = read(first + i);
#pragma GCC unroll 8
    for (int i = 0; i < group; ++i) write(first + i, values[i]);
  }
  for (; first < count; ++first) write(first, read(first));
}

/// Clears the vector after the last wire, so that nothing of an earlier event reaches a sum, even as NaN × 0.
template <int Size>
HWY_INLINE void pad(Lines<Size>& lines) {
  for (auto* column : {&lines.x, &lines.y, &lines.gx, &lines.gy}) store(0, &(*column)[lines.count]);
}

/// A hit's place in the order of cells is the number of occupied cells before its own, so nothing is
/// compared.
HWY_NOINLINE void sort_hits(const Tables& tables, std::span<const Wire> wires, Workspace& work) {
  const std::uint32_t* const cells = tables.cells.data();
  const WireLine* const lines = tables.lines.data();
  const int words = (tables.superlayers.back().end_cell + 63) / 64;
  const int size = std::ssize(wires);
  scatter(
      size, [&](int i) { return cells[wires[i]]; },
      [&](int, std::uint32_t cell) { work.occupied[cell / 64] |= std::uint64_t{1} << cell % 64; });
  int count = 0;
#pragma GCC unroll 4
  for (int word = 0; word < words; ++word) {
    work.hits_before[word] = count;
    count += std::popcount(work.occupied[word]);
  }

  Hits& hits = work.hits;
  hits.count = count;
  for (int i = 0; i < size; ++i) {
    const std::uint32_t cell = cells[wires[i]];
    work.places[i] =
        work.hits_before[cell / 64] + std::popcount(work.occupied[cell / 64] << (~cell % 64)) - 1;
  }
  scatter(size, [&](int i) { return work.places[i]; }, [&](int i, int place) { hits.input[place] = i; });
  // The lines of four wires at a time are transposed into the columns.
  std::fill_n(&hits.input[count], 3, 0);
  for (int first = 0; first < count; first += 4) {
    std::array<hn::Vec<decltype(d4)>, 4> four;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const Wire wire = wires[hits.input[first + i]];
      four[i] = Load(d4, &lines[wire].x);
      hits.column[first + i] = cells[wire] / max_rows;
      hits.layer[first + i] = layer_of(wire);
    }
    const std::array xy{InterleaveLower(d4, four[0], four[1]), InterleaveLower(d4, four[2], four[3])};
    const std::array g{InterleaveUpper(d4, four[0], four[1]), InterleaveUpper(d4, four[2], four[3])};
    Store(ConcatLowerLower(d4, xy[1], xy[0]), d4, &hits.x[first]);
    Store(ConcatUpperUpper(d4, xy[1], xy[0]), d4, &hits.y[first]);
    Store(ConcatLowerLower(d4, g[1], g[0]), d4, &hits.gx[first]);
    Store(ConcatUpperUpper(d4, g[1], g[0]), d4, &hits.gy[first]);
  }
  pad(hits);
  std::fill_n(work.occupied.begin(), words, 0);
  std::fill_n(hits.owner.begin(), count + 64, 0);
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
