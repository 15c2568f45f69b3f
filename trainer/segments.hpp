// Clean segments: what one track leaves in one window, without background.
#pragma once

#include <span>
#include <vector>

#include "mdctrig/training/sample.hpp"

namespace mdctrig::train {

/// The paper's shape groups, roughly from high to low pT.
enum class Shape {
  any,
  straight,  ///< Within two columns.
  inclined,  ///< Three or four columns.
  steep,     ///< Five to eight columns, through the superlayer.
  grazing,   ///< Wider than it is tall, and not through the superlayer.
};

struct SegmentSettings {
  int min_hits = 4;
  Shape shape = Shape::any;
};

/// The group of a segment in a superlayer of `rows` layers.
Shape shape_of(Mask segment, int rows);
inline bool in_group(Mask segment, int rows, Shape group) {
  return group == Shape::any || group == shape_of(segment, rows);
}

struct Segment {
  int first_column;  ///< The window's first column. It may lie past either end of the superlayer's columns.
  Mask hits;
};

/// Cuts one track's `cells` of a superlayer into segments, and reorders the cells. A track that returns gives
/// a segment for each passage, and a passage wider than the window is cut into pieces. A segment starts in
/// column 1, which leaves room to recover hits on either side, unless it needs all eight columns.
std::vector<Segment> cut_track(std::span<Cell> cells, const Superlayer& superlayer, int min_hits);

/// The segments of every track that is not ignored.
std::vector<Mask> cut_segments(const Events& events, const Chamber& chamber, const SegmentSettings& settings);

/// The distinct masks, commonest first, and at most `count` of them.
std::vector<Mask> commonest(std::span<const Mask> masks, std::size_t count);

}  // namespace mdctrig::train
