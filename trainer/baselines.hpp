// The libraries that the paper compares its own with.
#pragma once

#include "mdctrig/library/library.hpp"
#include "trainer/segments.hpp"

namespace mdctrig::train {

/// TOP-N: the `count` commonest segments, each its own trigger and recovery.
std::vector<Template> frequent_templates(std::span<const Mask> segments, std::size_t count);

struct GeometricSettings {
  double field_tesla = 1;
  bool missing_hits = false;
};

/// The `count` commonest shapes that ideal tracks from the axis leave. The tracks are evenly spread in
/// curvature over `pt`, whose limits default to 120 and 1500 MeV/c. A trigger has the cell in which the track
/// passes each layer of wires, and its recovery has every cell that such a track crosses.
std::vector<Template> geometric_templates(const Chamber& chamber, PtRange pt, double field_tesla,
                                          const SegmentSettings& settings, std::size_t count);

/// Replaces each template by its variants that lack one cell of the trigger. One cell is the paper's tenth of
/// the hits, rounded up. The variants still fire on the whole segment. A trigger of three cells or fewer is
/// left as it is.
std::vector<Template> with_missing_hits(std::span<const Template> templates);

}  // namespace mdctrig::train
