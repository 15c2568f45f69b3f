#pragma once

#include <oneapi/tbb/task_arena.h>

#include <vector>

#include "mdctrig/simulation/random.hpp"
#include "trainer/refine/strip.hpp"

namespace mdctrig::train {

/// What keeping a hit is worth, by superlayer and label. A background hit is worth −1.
using Weights = std::vector<ByLabel<float>>;

/// The weight of the training hits that a set of patterns keeps, and what changes to the set would gain.
/// Superlayers are worked on in parallel and summed in order, so no result depends on the number of threads.
class Objective {
 public:
  Objective(const Events& events, const Chamber& chamber, unsigned threads);

  /// A recovery cell is taken only if it gains `cell_price`, which keeps out cells that help only by chance.
  void set_weights(const Weights& weights, float cell_price);
  void add(const Pattern& pattern) { count(pattern, +1); }
  void remove(const Pattern& pattern) { count(pattern, -1); }

  /// For each trigger, the recovery and superlayers with which it would gain most if it were added. The
  /// search for the superlayers starts once from `hint` and once from all of them.
  std::vector<Pattern> complete(std::span<const Patch> triggers, std::uint64_t hint);
  /// The `count` most promising triggers that are one of `bases` with at most one more cell, best first.
  std::vector<Patch> extend(std::span<const Patch> bases, std::uint64_t superlayers, std::size_t count);
  /// Starting points for new patterns. Each is a few cells around a lost signal hit, in that hit's
  /// superlayer. Hits are drawn in proportion to their weights.
  std::vector<Pattern> seeds(std::size_t count, int cells, Random& random) const;

  std::uint64_t every_superlayer() const { return (std::uint64_t{1} << strips_.size()) - 1; }

 private:
  void count(const Pattern& pattern, int change);
  Pattern best_recovery(Patch trigger, std::span<const RecoveryGains> gains, std::uint64_t superlayers) const;
  template <class Visit>
  void for_each_strip(std::uint64_t superlayers, Visit visit);

  tbb::task_arena arena_;
  float cell_price_ = 0;
  std::vector<Strip> strips_;
  Buffer<RecoveryGains> recovery_gains_;    ///< By trigger, then superlayer.
  Buffer<ExtensionGains> extension_gains_;  ///< By base, then superlayer.
};

}  // namespace mdctrig::train
