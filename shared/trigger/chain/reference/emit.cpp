#include <cassert>

#include "mdctrig/chain/reference/stages.hpp"

namespace mdctrig::reference {
namespace {

/// A merged segment names the lowest-numbered template that fired in a window over its first column.
std::uint16_t template_over(const Event& event, int superlayer, int column) {
  const int columns = event.grid.columns(superlayer);
  std::uint16_t lowest = max_templates;
  for (const Segment& firing : event.firings)
    if (superlayer_of(firing.window) == superlayer &&
        (column + columns - column_of(firing.window)) % columns < window_columns)
      lowest = std::min(lowest, firing.first_template);
  assert(lowest < max_templates);
  return lowest;
}

void merge_superlayer(const Event& event, const Grid& kept, int superlayer, std::vector<Segment>& segments) {
  const int columns = kept.columns(superlayer);
  const auto occupied = [&](int column) { return kept.column(superlayer, column % columns) != 0; };
  const auto follows_gap = [&](int column) { return !occupied(column - 1) && !occupied(column - 2); };

  // Once around the superlayer, from the start of a run if there is one.
  int begin = 0;
  while (begin < columns && !(occupied(begin) && follows_gap(begin))) ++begin;
  for (int column = begin, end = begin + columns; column < end;) {
    if (!occupied(column)) {
      ++column;
      continue;
    }
    int width = 1;
    while (width < window_columns && column + width < end && !follows_gap(column + width)) ++width;
    const int first = column % columns;
    segments.push_back({make_window(superlayer, first), template_over(event, superlayer, first),
                        kept.window(superlayer, first, width)});
    column += width;
  }
}

}  // namespace

std::vector<Segment> emit(const Library& library, const Event& event) {
  const Chamber& chamber = library.chamber();
  Grid kept(chamber);
  for (std::size_t hit = 0; hit < event.verdicts.size(); ++hit)
    if (event.keeps(hit)) kept.add(chamber.cell(event.hits.wires[hit]));

  std::vector<Segment> segments;
  if (library.segmenting() == Segmenting::by_window) {
    segments = event.firings;
    for (Segment& segment : segments)
      segment.hits &= kept.window(superlayer_of(segment.window), column_of(segment.window));
  } else {
    for (int superlayer = 0; superlayer < std::ssize(chamber.superlayers()); ++superlayer)
      merge_superlayer(event, kept, superlayer, segments);
    std::ranges::sort(segments, {}, &Segment::window);
  }
  return segments;
}

void compact(ByteView column, std::size_t width, const std::uint64_t* keep, std::span<std::byte> kept) {
  auto next = kept.begin();
  for (std::size_t i = 0; i < column.size() / width; ++i)
    if ((keep[i / 64] >> i % 64 & 1) != 0)
      next = std::ranges::copy(column.subspan(i * width, width), next).out;
  assert(next == kept.end());
}

}  // namespace mdctrig::reference
