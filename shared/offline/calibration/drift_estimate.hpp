// Estimates of a drift relation from the hits of fitted tracks.
#pragma once

#include "mdctrig/calibration/drift_sample.hpp"

namespace mdctrig {

/// A rough relation with straight curves, from tracks that were fitted to their wires. Empty if their `tdc`
/// does not depend on the distance. Only the sign of the unit of `tdc` shows in the hits, so its size must be
/// given.
std::optional<DriftRelation> first_drift_estimate(const Chamber& chamber, std::span<const DriftHit> hits,
                                                  double counts_per_ns);

/// A better relation, from the tracks that were fitted with `last`.
DriftRelation next_drift_estimate(const Chamber& chamber, const DriftRelation& last,
                                  const DriftSample::Fit& fit);

/// The distance that a hit's time gives.
double drift_mm(const DriftRelation& relation, const DriftHit& hit);

}  // namespace mdctrig
