#pragma once

#include <array>
#include <vector>

#include "mdctrig/training/sample.hpp"
#include "trainer/refine/patch.hpp"

namespace mdctrig::train {

/// What a trigger would gain in one row, by [the row's recovery cells, a bit a column][row]. Exact.
using RecoveryGains = std::array<std::array<float, max_rows>, 1 << window_columns>;
/// What a recovery cell would gain if a trigger had one more cell, by [recovery cell][added cell]. A hit that
/// neighbouring windows both reach counts twice, so this only serves to choose what to work out exactly.
using ExtensionGains = std::array<std::array<float, patch_cells>, patch_cells>;

/// One superlayer of all training events, unrolled into one run of columns, and which of its hits the library
/// keeps.
///
/// Each ring is framed by seven columns from its other end, as ignored hits, so that no window has to wrap. A
/// hit is open while no template keeps it, and the gain of a change is the weight of the open hits that it
/// would keep.
class Strip {
 public:
  Strip(const Events& events, const Chamber& chamber, int superlayer);

  void set_weights(const ByLabel<float>& weights) { weights_ = weights; }
  /// Counts a template in (+1), or out again (−1).
  void count(Patch trigger, Patch recovery, int change);

  void recovery_gains(Patch trigger, RecoveryGains& gains);
  void extension_gains(Patch trigger, ExtensionGains& gains);

  /// A signal hit that is open.
  struct Loss {
    std::uint32_t column;
    int row;
    float weight;
  };
  std::vector<Loss> losses() const;
  /// The signal hits in the window that starts at `column`.
  Patch signal_at(std::uint32_t column) const;

 private:
  void append_ring(std::span<const std::uint8_t> hits, std::span<const std::array<Label, max_rows>> labels);
  /// The first columns of the windows in which a trigger fires, in order. Valid until the next call.
  std::span<std::uint32_t> firings(Patch trigger);
  /// The same, less the windows that have no open hit.
  std::span<const std::uint32_t> open_firings(Patch trigger);
  /// The number of hits before this cell of a window.
  std::size_t index_of(std::uint32_t column, int cell) const;
  float weight_of(std::uint32_t column, int cell) const;

  // A byte a column, a bit a row.
  std::vector<std::uint8_t> hits_;
  std::vector<std::uint8_t> signal_;
  std::vector<std::uint8_t> open_;
  /// The hits again, by row and a bit a column, so that one AND tries 64 windows.
  std::vector<std::vector<std::uint64_t>> planes_;
  std::vector<std::uint32_t> hits_before_;  ///< By eight columns.

  // By hit.
  std::vector<Label> labels_;
  std::vector<std::uint16_t>
      keepers_;  ///< The firings that keep it. An ignored hit starts at 1, so is never open.

  ByLabel<float> weights_{};
  Buffer<std::uint32_t> firings_;
};

}  // namespace mdctrig::train
