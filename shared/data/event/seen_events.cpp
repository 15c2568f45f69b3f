#include "mdctrig/event/seen_events.hpp"

#include <cstring>
#include <numeric>

namespace mdctrig {
namespace {

/// The finaliser of SplitMix64. A call of `hash` for each row would take longer than reading and writing the
/// event.
std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// The sum of the hashes of a table's rows from `begin` up to `end`, which does not depend on their order.
/// `columns(take)` calls `take` with each column.
template <class Columns>
std::uint64_t sum_of_rows(std::size_t begin, std::size_t end, Columns columns) {
  std::vector<std::uint64_t> rows(end - begin, 1);
  std::uint64_t place = 0;
  columns([&]<class T>(std::span<const T> column) {
    const std::uint64_t weight = mixed(++place) | 1;
    for (std::size_t row = 0; !column.empty() && row < rows.size(); ++row) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &column[begin + row], sizeof(T));
      rows[row] += bits * weight;
    }
  });
  return std::transform_reduce(rows.begin(), rows.end(), std::uint64_t{0}, std::plus(), mixed);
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
  if (frame.has(content::hits_omitted | content::tracks))
    sum += sum_of_rows(frame.track_begin[event], frame.track_begin[event + 1], [&](auto take) {
      for_each_track_column(frame, [&](auto column, auto /*member*/) { take(column); });
    });
  return sum;
}

}  // namespace mdctrig
