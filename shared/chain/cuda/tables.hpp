// A library and conditions in the form that the CUDA stages read.
#pragma once

#include <span>
#include <vector>

#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/chain/grid_layout.hpp"
#include "mdctrig/library/library.hpp"

namespace mdctrig::cuda {

/// An event's grid is a plane of bits for each row, one after the other, in words of this many.
inline constexpr int word_bits = 32;

/// Where a wire is in the planes.
struct Place {
  static constexpr std::uint32_t foreign = (1 << 20) - 1;  ///< The chamber lacks it.
  static constexpr std::uint32_t masked = foreign - 1;     ///< It is noisy or dead.
  std::uint32_t bit : 20 = foreign;
  std::uint32_t to_copy : 12 = 0;  ///< How much further on its column is repeated for wrap-around, if it is.
};

struct DeadWire {
  Place place;
  std::uint32_t neighbours[8];  ///< Their bits. For one that is missing, its own, which no hit sets.
};

/// A thread screens this many words of windows at a time, which is one load from shared memory.
inline constexpr int strip_words = 4;

/// An anchor of the screen and one of its pairs: the bits of their cells in the window at position 0.
struct alignas(16) Term {
  std::uint32_t bits[3];
};

/// 32 templates, one to each bit of a word. A warp's look-ups in one table of 16 are a single memory access.
struct TemplateGroup {
  /// By four cells' hits: the templates whose trigger cells there are all hit.
  std::uint32_t satisfied[2 * max_rows][16];
  Mask recovered[word_bits / 4][16];  ///< By four templates' firing: the union of their recoveries.
  std::uint32_t applying[max_superlayers];
};

/// From a hit's own features and its sector's evidence to its fate.
struct ScoreLayers {
  std::int32_t threshold = 0;
  network::Weights<network::own_features> hidden_weights{};
  std::array<std::int8_t, network::width> score_weights{};
};

/// All are empty in a library without a network.
template <template <class> class Array>
struct NetworkTables {
  Array<network::Features> columns;
  Array<network::Features> layers;
  Array<std::uint8_t> rows;         ///< By layer.
  Array<network::Measurement> tdc;  ///< One or none.
  Array<network::Measurement> adc;
  Array<network::Ring> rings;
  ScoreLayers score;
};

template <template <class> class Array>
struct BasicTables {
  constexpr unsigned row_bits() const { return plane_words * word_bits; }
  /// For a word of a plane: the positions at which a window starts.
  constexpr std::uint32_t window_starts(unsigned word) const {
    return starts[word / 2] >> word % 2 * word_bits;
  }

  int rows;
  int plane_words;
  std::int32_t tdc_min;
  std::int32_t tdc_max;
  Segmenting segmenting;
  Array<GridLayout::Ring> rings;
  Array<Window> windows;  ///< By position.
  Array<std::uint64_t> starts;
  Array<Place> places;  ///< By wire.
  Array<DeadWire> dead_wires;
  Array<Mask> dead_cells;  ///< By window, or empty.
  Array<Term> terms;
  Array<TemplateGroup> groups;
  NetworkTables<Array> network;
};

template <class T>
using Owned = std::vector<T>;
template <class T>
using Viewed = std::span<const T>;
using Tables = BasicTables<Viewed>;

GridLayout layout_of(const Chamber& chamber);
BasicTables<Owned> make_tables(const Library& library, const Conditions& conditions);

/// The tables wherever `put` puts each array. It takes a vector and returns a span.
template <class Put>
Tables put_tables(const BasicTables<Owned>& from, Put put) {
  const NetworkTables<Owned>& network = from.network;
  return {from.rows,
          from.plane_words,
          from.tdc_min,
          from.tdc_max,
          from.segmenting,
          put(from.rings),
          put(from.windows),
          put(from.starts),
          put(from.places),
          put(from.dead_wires),
          put(from.dead_cells),
          put(from.terms),
          put(from.groups),
          {put(network.columns), put(network.layers), put(network.rows), put(network.tdc), put(network.adc),
           put(network.rings), network.score}};
}

}  // namespace mdctrig::cuda
