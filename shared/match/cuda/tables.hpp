// A library in the form that the CUDA steps read.
#pragma once

#include <span>
#include <vector>

#include "mdctrig/library/library.hpp"
#include "mdctrig/match/grid_layout.hpp"

namespace mdctrig::cuda {

/// An event's grid is a plane of bits for each row, one after the other, in words of this many.
inline constexpr int word_bits = 32;

/// Where a wire is in the planes.
struct Place {
  static constexpr std::uint32_t nowhere = (1 << 20) - 1;
  std::uint32_t bit : 20 = nowhere;
  std::uint32_t to_copy : 12 = 0;  ///< How much further on its column is repeated for wrap-around, if it is.
};

/// A thread screens this many words of windows at a time, which is one load from shared memory.
inline constexpr int strip_words = 4;

/// A head of the screen and one of its tails: the bits of four cells of the window at position 0.
struct alignas(16) Term {
  std::uint32_t bits[4];
};

/// 32 templates, one to each bit of a word. A warp's look-ups in one table of 16 are a single memory access.
struct TemplateGroup {
  std::uint32_t satisfied[2 * max_rows]
                         [16];        ///< By four cells' hits: the templates that need no more of those.
  Mask recovered[word_bits / 4][16];  ///< By four templates' firing: the union of their recoveries.
  std::uint32_t applying[max_superlayers];
};

template <template <class> class Array>
struct BasicTables {
  int rows;
  int plane_words;
  Array<Place> places;          ///< By wire.
  Array<Window> windows;        ///< By position.
  Array<std::uint64_t> starts;  ///< A bit a position: whether a window starts there.
  Array<Term> terms;
  Array<TemplateGroup> groups;
};

template <class T>
using Owned = std::vector<T>;
template <class T>
using Viewed = std::span<const T>;
using Tables = BasicTables<Viewed>;

GridLayout layout_of(const Chamber& chamber);
BasicTables<Owned> make_tables(const Library& library);

/// The tables wherever `put` puts each array. It takes a vector and returns a span.
template <class Put>
Tables put_tables(const BasicTables<Owned>& from, Put put) {
  return {from.rows,        from.plane_words, put(from.places), put(from.windows),
          put(from.starts), put(from.terms),  put(from.groups)};
}

}  // namespace mdctrig::cuda
