// Turns the candidates into rows of the track table, and numbers the hits.
#if defined(MDCTRIG_TRACKING_RESULT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MDCTRIG_TRACKING_RESULT_INL
#undef MDCTRIG_TRACKING_RESULT_INL
#else
#define MDCTRIG_TRACKING_RESULT_INL
#endif

#include "mdctrig/tracking/candidate-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace mdctrig::tracking::HWY_NAMESPACE {

/// A track's number for each value of Hits::owner.
using Numbers = std::array<std::uint8_t, tracker_limit::tracks + 1>;

/// Gives the hits of merged pieces to the candidates that they were merged into.
HWY_INLINE void gather_pieces(Workspace& work) {
  Numbers owners{};
  bool any = false;
  for (int i = 0; i < work.candidate_count; ++i) {
    owners[i + 1] = root_of(work, i) + 1;
    any |= owners[i + 1] != i + 1;
  }
  if (any)
    for (std::uint8_t& owner : std::span(work.hits.owner).first(work.hits.count)) owner = owners[owner];
}

struct OwnHits {
  int count;
  std::uint64_t layers;  ///< A bit for each layer.
};

HWY_INLINE OwnHits hits_of(const Hits& hits, int candidate) {
  const hn::CappedTag<std::uint8_t, 64> bytes;
  OwnHits own{};
  for (int first = 0; first < hits.count; first += 64) {
    std::uint64_t bits = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 64; i += MaxLanes(bytes)) {
      std::uint64_t some = 0;
      StoreMaskBits(bytes, Eq(LoadU(bytes, &hits.owner[first + i]), Set(bytes, candidate + 1)),
                    reinterpret_cast<std::uint8_t*>(&some));
      bits |= some << i;
    }
    own.count += std::popcount(bits);
    for (; bits != 0; bits &= bits - 1)
      own.layers |= std::uint64_t{1} << hits.layer[first + std::countr_zero(bits)];
  }
  return own;
}

HWY_INLINE FoundTrack describe(const Tables& tables, const Candidate& candidate, const OwnHits& own) {
  constexpr float least_curvature = 1e-6F;  // So that a straight track has a finite pT.
  const Helix helix = at_beam(candidate);
  return {.charge = static_cast<std::int8_t>(helix.k * tables.bending > 0 ? -1 : 1),
          .pt_mev = std::abs(tables.bending) / std::max(std::abs(helix.k), least_curvature),
          .phi_rad = angle_of(helix.ux, helix.uy),
          .tan_lambda = helix.tan_lambda,
          .d0_mm = helix.left(helix.x, helix.y),
          .z0_mm = helix.z,
          .hits = static_cast<std::uint16_t>(own.count),
          .layers = static_cast<std::uint8_t>(std::popcount(own.layers)),
          .stereo_layers = static_cast<std::uint8_t>(std::popcount(own.layers & tables.stereo_layers)),
          .first_layer = static_cast<std::uint8_t>(std::countr_zero(own.layers)),
          .chi2 = candidate.chi2,
          .timed = candidate.timed,
          .t0_ns = candidate.t0_ns};
}

/// A split can leave a part with few layers, and a fit to a crowd of hits can run away.
HWY_INLINE bool is_sound(const Tables& tables, const FoundTrack& track) {
  constexpr float least_layers = 9;
  return track.layers >= least_layers * tables.demand &&
         std::isfinite(track.pt_mev + track.phi_rad + track.tan_lambda + track.d0_mm + track.z0_mm +
                       track.chi2 + track.t0_ns);
}

/// Chance alignments are short, and lie further from their wires than a track does. They need an event with
/// many stubs that are left over.
HWY_INLINE bool is_chance(const Tables& tables, const Stubs& stubs, const FoundTrack& track) {
  constexpr float layers_beyond_doubt = 13;
  constexpr float least_chi2 = 0.79F;
  constexpr float chi2_per_hit = 0.0156F;
  constexpr float chi2_times_free_stubs = 9.5F;
  if (track.timed || track.layers >= layers_beyond_doubt * tables.demand) return false;
  const auto is_free = [](const Stub& stub) { return stub.free == first_lanes(stub.size); };
  const auto free_stubs =
      static_cast<float>(std::ranges::count_if(std::span(stubs.list).first(stubs.count), is_free));
  return track.chi2 > least_chi2 + chi2_per_hit * track.hits + chi2_times_free_stubs / (free_stubs + 1);
}

/// Fills the workspace's `tracks`, and its `found_track` for the input's hits. Returns the number of tracks.
HWY_NOINLINE int write_results(const Tables& tables, Workspace& work, int input_hits) {
  gather_pieces(work);
  Numbers numbers{};
  int count = 0;
  for (int i = 0; i < work.candidate_count; ++i) {
    const Candidate& candidate = work.candidates[i];
    if (candidate.merged_into != i || candidate.refuted) continue;
    FoundTrack& track = work.tracks[count] = describe(tables, candidate, hits_of(work.hits, i));
    if (is_sound(tables, track) && !is_chance(tables, work.stubs, track))
      track.found_track = numbers[i + 1] = ++count;
  }
  for (int i = 0; i < input_hits; ++i) work.found_track[i] = numbers[work.hits.owner[work.places[i]]];
  if (input_hits != work.hits.count)  // Some wires have several hits, and each hit counts.
    for (FoundTrack& track : std::span(work.tracks).first(count))
      track.hits = std::ranges::count(std::span(work.found_track).first(input_hits), track.found_track);
  return count;
}

}  // namespace mdctrig::tracking::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
