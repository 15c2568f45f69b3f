// The confirm stage's network, as plain integers. reference.cpp defines what it computes, and
// docs/confirmation.md says why.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/io/bytes.hpp"
#include "mdctrig/network/dimensions.hpp"

namespace mdctrig::network {

using Features = std::array<std::int8_t, features>;
/// Adds `term` to `sum` feature by feature, saturating at the limits of int8.
Features saturated_sum(Features sum, const Features& term);

template <int Inputs>
using Weights = std::array<std::array<std::int8_t, Inputs>, width>;  ///< Indexed by output, then input.

/// A dense layer over a sector and its neighbours. Its inputs are ordered by superlayer, innermost first,
/// then by sector, then by channel.
template <int Reach, int Channels>
struct SectorLayer {
  static constexpr int reach = Reach;
  static constexpr int channels = Channels;
  static constexpr int inputs = seen_superlayers * (2 * Reach + 1) * Channels;

  std::array<std::int32_t, width> biases{};
  Weights<inputs> weights{};
  bool operator==(const SectorLayer&) const = default;
};
using ContextLayer = SectorLayer<pooled_reach, pooled_features>;
using EvidenceLayer = SectorLayer<context_reach, width>;

/// Azimuths are in 65536ths of a turn, so that they wrap with 16-bit arithmetic.
using Azimuth = std::uint16_t;
inline constexpr int sector_shift = 11;
static_assert(sectors << sector_shift == 1 << 16);

/// The network's parameters for one superlayer.
struct SuperlayerPart {
  Azimuth origin = 0;    ///< The azimuth of column 0.
  Azimuth step = 0;      ///< The azimuth from one column to the next.
  ContextLayer context;  ///< Computes a sector's context from the pooled features.
  /// Computes from the context the sums that are added to the hidden units of each hit in the sector.
  EvidenceLayer evidence;

  constexpr int sector_of(int column, Azimuth turn = 0) const {
    return static_cast<Azimuth>(origin + turn + column * step) >> sector_shift;
  }
  bool operator==(const SuperlayerPart&) const = default;
};

/// How a hit's `tdc` or `adc` adds to its features.
struct Measurement {
  /// The range seen in training, without the lowest and the highest 1% of the hits.
  std::int32_t low = 0;
  std::int32_t high = 0;
  std::array<std::int32_t, value_bins - 1> edges{};  ///< The edges between the bins, in ascending order.
  std::array<Features, value_bins> bins{};

  /// The number of edges at or below `value`.
  int bin_of(std::int32_t value) const;
  bool operator==(const Measurement&) const = default;
};

struct Network {
  /// A network whose weights are all 0, so that every hit scores 0 and stays.
  explicit Network(const Chamber& chamber);

  int rows;                       ///< The number of rows in the chamber's tallest superlayer.
  std::vector<Features> columns;  ///< Indexed by `column_entry`.
  std::vector<Features> layers;
  std::optional<Measurement> tdc;
  std::optional<Measurement> adc;
  std::vector<SuperlayerPart> superlayers;  ///< By superlayer.
  Weights<own_features> hidden_weights{};
  std::array<std::int8_t, width> score_weights{};
  std::int32_t threshold = 0;  ///< A hit stays if it scores at least this.

  /// The index in `columns` of the features that a hit in `row` gets from the column `offset` away. `pattern`
  /// has a bit for each hit cell of that column, with row 0 lowest.
  int column_entry(int row, int offset, unsigned pattern) const {
    return ((row * seen_columns + offset + column_reach) << rows) + static_cast<int>(pattern);
  }

  /// Throws an Error unless the tables have the chamber's sizes, and all values are within their limits.
  void validate(const Chamber& chamber) const;
  /// For summaries: "a network on wires and tdc, with threshold -120".
  std::string describe() const;
  bool operator==(const Network&) const = default;
};

/// Serialises a network in the layout that docs/formats.md gives.
Bytes encode_network(const Network& network);
/// Throws an Error unless `bytes` are exactly a valid network for the chamber.
Network decode_network(ByteView bytes, const Chamber& chamber);

}  // namespace mdctrig::network

namespace mdctrig {
using network::Network;
}  // namespace mdctrig
