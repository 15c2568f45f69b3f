// What a library does to labelled events, through the chain that the daemon runs.
#pragma once

#include <memory>

#include "mdctrig/filter/filter.hpp"
#include "mdctrig/retention/assured.hpp"
#include "mdctrig/retention/scored_hits.hpp"
#include "mdctrig/training/sample.hpp"

namespace mdctrig::train {

struct Score {
  Count signal;
  Count noise;
  ByLabel<Count> by_label;
  std::vector<Count> signal_by_superlayer;
  std::vector<Count> signal_draws;  ///< By Events::draws, for `assured_retention`.
  std::vector<Count> noise_draws;
  FilterStatistics statistics;

  double retention() const { return 1 - signal.lost_fraction(); }
  double rejection() const { return noise.lost_fraction(); }
  /// "retention 99.12 ± 0.05%, rejection 91.30 ± 0.08%".
  std::string describe() const;
};

class Scorer {
 public:
  /// The conditions' prescale plays no part, since an event that goes on whole says nothing of a library.
  explicit Scorer(const Chamber& chamber, const Conditions& conditions = {});

  Score operator()(const Library& library, const Events& events);
  /// Scores templates without a network. The list may be empty.
  Score operator()(std::span<const Template> templates, const Events& events);
  /// The signal hits' scores, from one run of a library that has a network.
  ScoredHits signal_scores(const Library& library, const Events& events);

 private:
  /// Calls `visit(event, its hits' verdicts)` for each event in turn.
  FilterStatistics judge(const Library& library, const Events& events,
                         const std::function<void(std::size_t, std::span<const Verdict>)>& visit);

  const Chamber& chamber_;
  Conditions conditions_;
  std::unique_ptr<Backend> backend_ = cpu_backend();
  Filter filter_;
};

/// "120-130 MeV/c", for a label below `unknown_pt`.
std::string pt_interval_name(Label label);

}  // namespace mdctrig::train
