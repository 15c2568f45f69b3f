// The sizes and limits of the confirm stage's network.
#pragma once

namespace mdctrig::network {

/// A hit sees its own column of its superlayer, and this many on either side.
inline constexpr int column_reach = 2;
inline constexpr int seen_columns = 2 * column_reach + 1;

/// A hit's pooled features are summed over its sector. Its own features go directly into its score.
inline constexpr int pooled_features = 4;
inline constexpr int own_features = 12;
inline constexpr int features = pooled_features + own_features;

/// Each superlayer is cut into this many sectors of azimuth.
inline constexpr int sectors = 32;
/// A sector's inputs come from its own superlayer and the two adjacent superlayers. The first dense layer
/// reads pooled features from `pooled_reach` sectors on either side, and the second reads the first's outputs
/// (the context) from `context_reach` sectors on either side.
inline constexpr int seen_superlayers = 3;
inline constexpr int pooled_reach = 2;
inline constexpr int context_reach = 1;

/// The number of outputs of every dense layer.
inline constexpr int width = 8;

/// With these limits, four products of an activation and a weight sum within 16 bits.
inline constexpr int max_activation = 127;
inline constexpr int max_weight = 63;
inline constexpr int max_bias = 1 << 20;
/// An activation is a sum of products, shifted right by this and clamped to 0..max_activation.
inline constexpr int weight_shift = 5;
/// The largest possible magnitude of a score.
inline constexpr int max_score = width * max_activation * max_weight;

inline constexpr int value_bins = 16;

}  // namespace mdctrig::network
