// The data that the reference stages share. These stages are plain loops, and every other backend must
// reproduce their output.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "mdctrig/chain/batch.hpp"
#include "mdctrig/chain/verdict.hpp"
#include "mdctrig/chamber/chamber.hpp"

namespace mdctrig::reference {

/// A set of a chamber's cells.
class Grid {
 public:
  explicit Grid(const Chamber& chamber) {
    for (const Superlayer& superlayer : chamber.superlayers()) columns_.emplace_back(superlayer.columns);
  }

  void clear() {
    for (auto& superlayer : columns_) std::ranges::fill(superlayer, 0);
  }
  void add(Cell cell) { columns_[cell.superlayer][wrapped(cell.superlayer, cell.column)] |= 1 << cell.row; }
  bool has(Cell cell) const { return (column(cell.superlayer, cell.column) >> cell.row & 1) != 0; }
  /// The cells of one column, with one bit for each row. Column numbers wrap around.
  std::uint8_t column(int superlayer, int column) const {
    return columns_[superlayer][wrapped(superlayer, column)];
  }
  int columns(int superlayer) const { return static_cast<int>(columns_[superlayer].size()); }

  /// The cells of `width` columns from `first` on.
  Mask window(int superlayer, int first, int width = window_columns) const {
    Mask cells = 0;
    for (int offset = 0; offset < width; ++offset)
      for (unsigned rows = column(superlayer, first + offset); rows != 0; rows &= rows - 1)
        cells |= cell_bit(std::countr_zero(rows), offset);
    return cells;
  }

  std::vector<Wire> wires(const Chamber& chamber) const {
    std::vector<Wire> all;
    for (int superlayer = 0; superlayer < std::ssize(columns_); ++superlayer)
      for (int at = 0; at < columns(superlayer); ++at)
        for (unsigned rows = column(superlayer, at); rows != 0; rows &= rows - 1)
          all.push_back(chamber.wire_at({superlayer, std::countr_zero(rows), at}).value());
    return all;
  }

 private:
  /// Wraps a column number that is at most one turn out of range.
  int wrapped(int superlayer, int column) const {
    const int size = columns(superlayer);
    return column < 0 ? column + size : column < size ? column : column - size;
  }

  std::vector<std::vector<std::uint8_t>> columns_;
};

struct Segment {
  Window window;
  std::uint16_t first_template;
  Mask hits;
};

/// The state of one event as it passes through the stages.
struct Event {
  explicit Event(const Chamber& chamber) : grid(chamber) {}

  bool keeps(std::size_t hit) const { return verdicts[hit].fate == Fate::kept; }
  std::size_t kept_hits() const {
    return std::ranges::count(verdicts, Fate::kept, [](Verdict verdict) { return verdict.fate; });
  }

  EventHits hits;
  Grid grid;                      ///< The cells that count as hit.
  std::vector<Verdict> verdicts;  ///< Each hit's verdict after the stages that have run.
  std::vector<Segment> firings;   ///< Each window in which a template fired, with the cells that it retains.
};

}  // namespace mdctrig::reference
