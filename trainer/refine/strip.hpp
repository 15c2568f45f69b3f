#pragma once

#include <array>
#include <vector>

#include "mdctrig/training/sample.hpp"
#include "trainer/refine/patch.hpp"

namespace mdctrig::train {

/// The exact gain of a trigger in one row, indexed by [the row's recovery cells, a bit for each column][row].
using RecoveryGains = std::array<std::array<float, max_rows>, 1 << window_columns>;
/// What a recovery cell would gain if a trigger had one more cell, by [recovery cell][added cell]. A hit that
/// neighbouring windows both reach counts twice, so this only serves to choose what to work out exactly.
using ExtensionGains = std::array<std::array<float, patch_cells>, patch_cells>;

/// One superlayer of all training events, laid end to end as one run of columns. It tracks which hits the
/// library keeps.
///
/// Each event's columns are padded with seven columns from their other end, as ignored hits, so that no
/// window has to wrap around. A hit is *open* while no template keeps it. The gain of a change is the weight
/// of the open hits that it would keep.
class Strip {
 public:
  Strip(const Events& events, const Chamber& chamber, int superlayer);

  void set_weights(const ByLabel<float>& weights) { weights_ = weights; }
  /// Adds a template to the library (`change` is +1), or removes it again (−1).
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
  void append_event(std::span<const std::uint8_t> hits, std::span<const std::array<Label, max_rows>> labels);
  /// The first columns of the windows in which a trigger fires, in order. Valid until the next call.
  std::span<std::uint32_t> firings(Patch trigger);
  /// Like `firings`, without the windows that have no open hit.
  std::span<const std::uint32_t> open_firings(Patch trigger);
  /// The number of hits before this cell of a window.
  std::size_t index_of(std::uint32_t column, int cell) const;
  float weight_of(std::uint32_t column, int cell) const;

  // Each of these has a byte for each column, with a bit for each row.
  std::vector<std::uint8_t> hits_;
  std::vector<std::uint8_t> signal_;
  std::vector<std::uint8_t> open_;
  /// The hits again, as a plane for each row with a bit for each column, so that one AND tries 64 windows.
  std::vector<std::vector<std::uint64_t>> planes_;
  std::vector<std::uint32_t> hits_before_;  ///< The number of hits before each group of eight columns.

  // By hit.
  std::vector<Label> labels_;
  /// The number of firings that keep the hit. An ignored hit starts at 1, so it is never open.
  std::vector<std::uint16_t> keepers_;

  ByLabel<float> weights_{};
  Buffer<std::uint32_t> firings_;
};

}  // namespace mdctrig::train
