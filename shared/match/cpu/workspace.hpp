#pragma once

#include <array>
#include <boost/align/aligned_allocator.hpp>
#include <boost/core/noinit_adaptor.hpp>
#include <vector>

#include "mdctrig/match/batch.hpp"
#include "mdctrig/match/cpu/tables.hpp"

namespace mdctrig::cpu {

/// Events are screened until they have enough candidates to fill the vectors that resolve them, or so many
/// hits that more would leave the first-level cache.
inline constexpr std::size_t round_candidates = 384;
inline constexpr std::size_t round_hits = 4096;

/// What is known of a candidate besides its cells. Eight bytes, so that it is shuffled along with them.
struct Label {
  Window window;
  std::uint16_t first_template;
  std::uint32_t fired;  ///< 1 or 0.
};

/// What one thread needs while it matches. For STCF, the part in use fits the first-level cache.
struct Workspace {
  template <class T>
  using Array = std::vector<T, boost::noinit_adaptor<boost::alignment::aligned_allocator<T, 64>>>;
  static constexpr std::size_t slack = 128;

  explicit Workspace(const GridLayout& layout)
      : grid(layout.size() + slack, 0), capacity(layout.size() + round_candidates + slack) {}

  /// A byte a position and a bit a row: first the hits of an event, later the cells that it keeps.
  Array<std::uint8_t> grid;

  // For each hit of the round. Only an enormous event touches more than their first pages.
  Array<std::uint16_t> hit_positions = Array<std::uint16_t>(batch_hits + slack);
  Array<std::uint8_t> hit_rows = Array<std::uint8_t>(batch_hits + slack);  ///< 1 << row.

  // For one block of the screen, a bit a position.
  alignas(64) std::array<std::array<std::uint8_t, block_positions / 8 + 64>, max_rows> row_planes;
  alignas(
      64) std::array<std::array<std::uint8_t, block_positions / 8>, max_rows * window_columns> cell_planes;
  alignas(64) std::array<std::uint8_t, block_positions / 8> passed;
  std::array<std::uint16_t, block_positions / 8> passed_bytes;  ///< The places of those that are not 0.

  // For each candidate: a window that passed the screen.
  std::size_t capacity;
  Array<std::uint16_t> positions = Array<std::uint16_t>(capacity);
  Array<Label> labels = Array<Label>(capacity);
  Array<std::uint64_t> columns =
      Array<std::uint64_t>(capacity);  ///< As in `grid`: its hits, then those retained.
  Array<Mask> retained = Array<Mask>(capacity);
  std::array<std::uint32_t, batch_events + 1> candidate_begin;
};

}  // namespace mdctrig::cpu
