// Retention without truth. Long tracks are found in an event's raw hits, and stand in for the true ones: the
// share of their hits that the chain keeps is the share of the signal that it keeps.
#pragma once

#include "mdctrig/filter/filter.hpp"
#include "mdctrig/retention/tally.hpp"

namespace mdctrig {

/// A shorter track in raw hits is too often made of background.
inline constexpr int probe_layers = 24;

struct ProbedTrack {
  float pt_mev;
  std::array<Count, max_superlayers> by_superlayer;
};

/// One thread's means of probing a rule. It always runs on the CPU, which gives the same bytes as any
/// backend.
class TrackProbe {
 public:
  /// Throws if the chamber's field is unknown.
  TrackProbe(const Library& library, const Conditions& conditions);

  /// Calls `visit` for each event of a raw frame that the chain can judge, with the event's long tracks.
  void probe(const Frame& frame,
             const std::function<void(std::size_t event, std::span<const ProbedTrack>)>& visit);

 private:
  void probe_event(std::span<const Wire> wires, std::span<const Verdict> verdicts);
  ProbedTrack count_along(const FoundTrack& track) const;

  std::unique_ptr<Backend> backend_ = cpu_backend();
  Rule rule_;
  Filter filter_;
  TrackerSetup
      setup_;  ///< Without drift times, so that a fault in those cannot hide the tracks that it costs.
  Tracker tracker_;
  std::vector<bool> is_masked_;  ///< By wire.
  int least_layers_;

  Buffer<Verdict> verdicts_;
  // Of the event in hand, without the hits of noisy and dead wires.
  std::vector<Wire> wires_;
  std::vector<bool> kept_;
  std::vector<std::uint8_t> found_track_;
  std::vector<ProbedTrack> tracks_;
};

}  // namespace mdctrig
