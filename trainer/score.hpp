// What templates do to whole events under the hard rule, by the matcher that the daemon runs.
#pragma once

#include <memory>

#include "mdctrig/match/backend.hpp"
#include "trainer/sample.hpp"

namespace mdctrig::train {

struct Count {
  double hits = 0;
  double kept = 0;

  /// Of no hits, none is lost.
  double lost_fraction() const { return hits > 0 ? 1 - kept / hits : 0; }
  Count& operator+=(const Count& other) { return *this = {hits + other.hits, kept + other.kept}; }
};

struct Score {
  Count signal;
  Count noise;
  ByLabel<Count> by_label;
  std::vector<Count> signal_by_superlayer;
  double retention_error = 0;  ///< One standard deviation, with whole events as the independent draws.
  double rejection_error = 0;

  double retention() const { return 1 - signal.lost_fraction(); }
  double rejection() const { return noise.lost_fraction(); }
  /// "retention 99.12 ± 0.05%, rejection 91.30 ± 0.08%".
  std::string describe() const;
};

class Scorer {
 public:
  explicit Scorer(const Chamber& chamber);
  Score operator()(std::span<const Template> templates, const Events& events);

 private:
  const Chamber& chamber_;
  std::unique_ptr<Backend> backend_ = cpu_backend();
  std::unique_ptr<Batch> batch_;
};

/// "120-130 MeV/c", for a label below `unknown_pt`.
std::string pt_interval_name(Label label);

}  // namespace mdctrig::train
