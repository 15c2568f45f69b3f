#include "trainer/segments.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace mdctrig::train {
namespace {

/// A gap of more columns than this ends a passage. Missing hits leave smaller gaps.
constexpr int largest_step = 3;

/// Sorts the cells by azimuth, starting after the widest gap. Columns past the superlayer's last go on
/// counting instead of wrapping around.
void unroll(std::span<Cell> cells, int columns) {
  std::ranges::sort(cells, {}, &Cell::column);
  std::size_t start = 0;
  int widest = cells.front().column + columns - cells.back().column;
  for (std::size_t i = 1; i < cells.size(); ++i) {
    if (const int gap = cells[i].column - cells[i - 1].column; gap > widest) {
      widest = gap;
      start = i;
    }
  }
  for (Cell& cell : cells.first(start)) cell.column += columns;
  std::ranges::rotate(cells, cells.begin() + start);
}

/// The columns in which a mask has a cell, one bit each.
std::uint8_t columns_of(Mask mask) {
  for (const int shift : {32, 16, 8}) mask |= mask >> shift;
  return static_cast<std::uint8_t>(mask);
}

}  // namespace

Shape shape_of(Mask segment, int rows) {
  const unsigned columns = columns_of(segment);
  const int width = std::bit_width(columns) - std::countr_zero(columns);
  const int height =
      (std::bit_width(segment) - 1) / window_columns - std::countr_zero(segment) / window_columns + 1;
  if (width <= 2) return Shape::straight;
  if (height < rows && width > height) return Shape::grazing;
  return width <= 4 ? Shape::inclined : Shape::steep;
}

std::vector<Segment> cut_track(std::span<Cell> cells, const Superlayer& superlayer, int min_hits) {
  if (cells.empty()) return {};
  std::vector<Segment> segments;
  unroll(cells, superlayer.columns);
  for (auto cell = cells.begin(); cell != cells.end();) {
    const int first = cell->column;
    int last = first;
    Mask segment = 0;
    for (;
         cell != cells.end() && cell->column - last <= largest_step && cell->column - first < window_columns;
         ++cell) {
      last = cell->column;
      segment |= cell_bit(cell->row, last - first);
    }
    const int room = last - first + 1 < window_columns ? 1 : 0;
    if (std::popcount(segment) >= std::min(min_hits, superlayer.rows))
      segments.push_back({first - room, segment << room});
  }
  return segments;
}

std::vector<Mask> cut_segments(const Events& events, const Chamber& chamber,
                               const SegmentSettings& settings) {
  std::vector<Mask> segments;
  for (std::size_t event = 0; event < events.size(); ++event) {
    std::map<std::pair<std::int32_t, int>, std::vector<Cell>> by_track_and_superlayer;
    for (std::size_t hit = events.hit_begin[event]; hit < events.hit_begin[event + 1]; ++hit) {
      if (!is_signal(events.labels[hit])) continue;
      const Cell cell = chamber.cell(events.wires[hit]);
      by_track_and_superlayer[{events.tracks[hit], cell.superlayer}].push_back(cell);
    }
    for (auto& [key, cells] : by_track_and_superlayer) {
      const Superlayer& superlayer = chamber.superlayers()[key.second];
      for (const Segment& segment : cut_track(cells, superlayer, settings.min_hits))
        if (in_group(segment.hits, superlayer.rows, settings.shape)) segments.push_back(segment.hits);
    }
  }
  return segments;
}

std::vector<Mask> commonest(std::span<const Mask> masks, std::size_t count) {
  std::map<Mask, std::int64_t> counts;
  for (const Mask mask : masks) ++counts[mask];
  std::vector<Mask> distinct;
  distinct.reserve(counts.size());
  for (const auto& entry : counts) distinct.push_back(entry.first);
  std::ranges::sort(distinct, {}, [&](Mask mask) { return std::pair(-counts[mask], mask); });
  distinct.resize(std::min(count, distinct.size()));
  return distinct;
}

}  // namespace mdctrig::train
