#include "mdctrig/event/seen_events.hpp"

#include <cstring>
#include <numeric>

namespace mdctrig {
namespace {

/// Stirs each of a column's values into the hash of its row. A call of `hash` for each row would take longer
/// than reading and writing the event.
template <class T>
void stir(std::span<std::uint64_t> rows, std::span<const T> values) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &values[i], sizeof(T));
    // The finaliser of SplitMix64.
    bits += rows[i] + 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    rows[i] = bits ^ bits >> 31;
  }
}

/// The sum of the hashes of a table's rows from `begin` up to `end`, which does not depend on their order.
/// `columns(take)` calls `take` with each column.
template <class Columns>
std::uint64_t sum_of_rows(std::size_t begin, std::size_t end, Columns columns) {
  std::vector<std::uint64_t> rows(end - begin);
  columns([&](auto column) {
    if (!column.empty()) stir(std::span(rows), column.subspan(begin));
  });
  return std::reduce(rows.begin(), rows.end());
}

}  // namespace

std::uint64_t fingerprint(const Frame& frame, std::size_t event) {
  std::uint64_t sum = sum_of_rows(frame.hit_begin[event], frame.hit_begin[event + 1], [&](auto take) {
    take(frame.wires);
    for_each_hit_column([&](auto /*bit*/, auto column) { take(column); }, frame);
  });
  if (frame.has(content::hits_omitted | content::segments))
    sum += sum_of_rows(frame.segment_begin[event], frame.segment_begin[event + 1], [&](auto take) {
      take(frame.segment_windows);
      take(frame.segment_hits);
    });
  return sum;
}

}  // namespace mdctrig
