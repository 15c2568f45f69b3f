// The confirm stage's network in the form that the vector code reads.
#pragma once

#include <optional>
#include <vector>

#include "mdctrig/chain/grid_layout.hpp"
#include "mdctrig/network/network.hpp"

namespace mdctrig::cpu {

/// An event's sectors are stored in one map, with a row for each superlayer and an empty row at either end.
/// For wrap-around, each row has copies of its last sectors before its start, and of its first sectors after
/// its end. A *slot* is an index into that map.
inline constexpr int sector_margin = network::pooled_reach;
inline constexpr int row_slots = network::sectors + 2 * sector_margin;
inline constexpr int map_slots = (max_superlayers + 2) * row_slots / 64 * 64 + 192;
/// The slot of all positions that are not real columns. Nothing reads it.
inline constexpr int spare_slot = map_slots - 1;
constexpr int first_slot(int superlayer) { return (superlayer + 1) * row_slots + sector_margin; }

/// Without VNNI, products are summed in 16 bits for a run of steps, and then widened. The network's limits
/// guarantee that a run of two steps cannot overflow. Most trained weights allow a longer run.
inline constexpr int short_run = 2;

/// The weights of a dense layer over sectors. Each step takes eight bytes of input, and there are three steps
/// for each of the three superlayers that a sector sees.
struct alignas(64) SectorWeights {
  static constexpr int steps_in_row = 3;
  static constexpr int steps = network::seen_superlayers * steps_in_row;
  static constexpr int long_run = 5;
  template <class Layer>
  explicit SectorWeights(const Layer& layer);

  std::int8_t weights[steps][network::width][8]{};
  std::int32_t biases[network::width][2]{};  ///< An output is summed in two halves.
  bool allows_long_run;
};

struct alignas(64) MeasurementTables {
  explicit MeasurementTables(const network::Measurement& measurement);

  /// The bin edges for a binary search, indexed by its step and then by the outcome of the earlier steps.
  std::array<std::array<std::int32_t, network::value_bins>, 4> edges{};
  std::array<network::Features, network::value_bins> bins;
};

struct NetworkTables {
  NetworkTables(const Network& network, const Chamber& chamber, const GridLayout& layout);
  NetworkTables(const NetworkTables&) = delete;  // `layers` points into `patterns`.
  NetworkTables& operator=(const NetworkTables&) = delete;

  /// The features that a hit gets from one column's pattern of hits, for each offset at which that column can
  /// lie.
  struct alignas(16) PatternFeatures {
    std::array<network::Features, network::seen_columns> by_offset;
  };
  struct alignas(32) LayerFeatures {
    network::Features features;
    const PatternFeatures* patterns;  ///< The entries of `patterns` for this layer's row.
    std::uint8_t row_bit;
  };

  std::vector<PatternFeatures> patterns;  ///< By the hit's row, then pattern.
  std::vector<LayerFeatures> layers;
  std::optional<MeasurementTables> tdc;
  std::optional<MeasurementTables> adc;
  std::vector<std::uint16_t> slots;     ///< By position.
  std::vector<SectorWeights> context;   ///< By superlayer.
  std::vector<SectorWeights> evidence;  ///< By superlayer.

  /// Indexed by group of four hidden units, group of four own features, unit in its group, and feature in its
  /// group.
  alignas(16) std::int8_t hidden_weights[2][network::own_features / 4][network::width / 2][4]{};
  alignas(16) std::array<std::int32_t, network::width> score_weights{};
  bool hidden_in_one_run;
  std::int32_t threshold;
};

}  // namespace mdctrig::cpu
