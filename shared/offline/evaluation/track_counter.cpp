#include "mdctrig/evaluation/track_counter.hpp"

#include <numbers>

namespace mdctrig::evaluation {
namespace {

namespace of_group {
enum : std::size_t { findable, found, tracks, fakes, clones, size };
}
namespace of_sample {
enum : std::size_t { events, past_limit, tracks, timed, signal_hits, signal_hits_on_tracks, size };
}
constexpr std::size_t place_of(std::size_t group, std::size_t counter) {
  return of_sample::size + group * of_group::size + counter;
}

enum : std::size_t { all_group, prompt_group, displaced_group, first_interval_group };
enum : std::size_t { pt_axis, theta_axis, origin_axis };

constexpr double least_pt_of_prompt_and_displaced = 120;
constexpr double prompt_mm = 10;
constexpr double collision_point_mm = 0.01;
constexpr double degrees_per_rad = 180 / std::numbers::pi;

double theta_deg_of(const FoundTrack& track) { return degrees_per_rad * std::atan2(1, track.tan_lambda); }

std::array<double, 3> truth_at(const Frame& in, std::size_t hit) {
  return {in.has(content::pt_mev) && in.pt_mev[hit] > 0 ? in.pt_mev[hit] : NAN,
          in.has(content::theta_deg) ? in.theta_deg[hit] : NAN,
          in.has(content::origin_mm) ? in.origin_mm[hit] : NAN};
}

/// By FittedQuantity, with NaN where the truth is unknown.
std::array<double, fitted_quantities.size()> errors_of(const FoundTrack& fit,
                                                       const std::array<double, 3>& truth) {
  const bool from_collision = truth[origin_axis] < collision_point_mm;
  return {100 * (fit.pt_mev / truth[pt_axis] - 1),
          1000 / degrees_per_rad * (theta_deg_of(fit) - truth[theta_axis]), from_collision ? fit.d0_mm : NAN,
          from_collision ? fit.z0_mm : NAN};
}

std::array<std::size_t, 4> first_groups(const TrackCounter::Edges& edges) {
  std::array<std::size_t, 4> first{first_interval_group};
  for (std::size_t axis = 0; axis < edges.size(); ++axis)
    first[axis + 1] = first[axis] + edges[axis].size() + 1;
  return first;
}

}  // namespace

TrackCounter::TrackCounter(const Chamber& chamber, const Edges& edges)
    : chamber_(chamber),
      edges_(edges),
      first_group_(first_groups(edges)),
      tally_(place_of(first_group_.back(), 0)),
      errors_(first_group_.back()) {}

void TrackCounter::count(const Frame& in, const Frame& out, std::size_t event, std::uint64_t draw) {
  const std::span counts = tally_.of_draw(draw);
  counts[of_sample::events] += 1;
  counts[of_sample::past_limit] += out.outcome[event] == outcome::past_limit ? 1 : 0;
  for (auto [row, end] = out.rows_of(Table::tracks, event); row < end; ++row) {
    counts[of_sample::tracks] += 1;
    counts[of_sample::timed] += out.track_timed[row];
  }
  if (!in.has(content::track)) return;
  const TrackMatching matching(in, out, event);
  counts[of_sample::signal_hits] += matching.signal_hits;
  counts[of_sample::signal_hits_on_tracks] += matching.signal_hits_on_tracks;
  for (const TrackMatching::Particle& particle : matching.particles)
    if (particle.is_findable()) count_particle(in, matching, particle, counts);
  for (std::size_t track = 0; track < matching.tracks.size(); ++track)
    count_track(in, matching, track, counts);
}

std::vector<std::size_t> TrackCounter::groups_at(const Place& place) const {
  std::vector<std::size_t> groups{all_group};
  for (std::size_t axis = 0; axis < place.size(); ++axis)
    if (!std::isnan(place[axis]))
      groups.push_back(first_group_[axis] +
                       (std::ranges::upper_bound(edges_[axis], place[axis]) - edges_[axis].begin()));
  return groups;
}

void TrackCounter::count_particle(const Frame& in, const TrackMatching& matching,
                                  const TrackMatching::Particle& particle, std::span<std::uint64_t> counts) {
  const Place truth = truth_at(in, particle.hit);
  const auto [pt_mev, theta_deg, origin_mm] = truth;
  std::vector groups = groups_at(truth);
  if (pt_mev >= least_pt_of_prompt_and_displaced && !std::isnan(origin_mm))
    groups.push_back(origin_mm < prompt_mm ? prompt_group : displaced_group);
  const bool is_reference =
      origin_mm < collision_point_mm && particle.layers >= 40 && pt_mev >= 300 && pt_mev <= 2500;
  for (const std::size_t group : groups) {
    counts[place_of(group, of_group::findable)] += 1;
    if (!particle.track) continue;
    counts[place_of(group, of_group::found)] += 1;
    if (group == all_group && !is_reference) continue;
    const std::array errors = errors_of(matching.tracks[*particle.track].fit, truth);
    for (std::size_t i = 0; i < errors.size(); ++i)
      if (!std::isnan(errors[i])) errors_[group][i].add(errors[i]);
  }
}

void TrackCounter::count_track(const Frame& in, const TrackMatching& matching, std::size_t track,
                               std::span<std::uint64_t> counts) const {
  const auto& [fit, particle] = matching.tracks[track];
  const Place place = particle ? truth_at(in, matching.particles[*particle].hit)
                               : Place{fit.pt_mev, theta_deg_of(fit),
                                       fit.first_layer == 0 ? std::abs(fit.d0_mm)
                                                            : chamber_.layers()[fit.first_layer].radius_mm};
  for (const std::size_t group : groups_at(place)) {
    counts[place_of(group, of_group::tracks)] += 1;
    counts[place_of(group, of_group::fakes)] += matching.is_fake(track) ? 1 : 0;
    counts[place_of(group, of_group::clones)] += matching.is_clone(track) ? 1 : 0;
  }
}

TrackCounter& TrackCounter::operator+=(const TrackCounter& other) {
  tally_ += other.tally_;
  for (std::size_t group = 0; group < errors_.size(); ++group)
    for (std::size_t i = 0; i < fitted_quantities.size(); ++i) errors_[group][i] += other.errors_[group][i];
  return *this;
}

TrackQuality TrackCounter::quality_of(std::size_t group) const {
  const auto ratio = [&](std::size_t part, std::size_t whole) {
    return tally_.ratio(place_of(group, part), place_of(group, whole));
  };
  TrackQuality quality{tally_.total(place_of(group, of_group::findable)),
                       tally_.total(place_of(group, of_group::tracks)),
                       ratio(of_group::found, of_group::findable), ratio(of_group::fakes, of_group::tracks),
                       ratio(of_group::clones, of_group::tracks)};
  for (std::size_t i = 0; i < fitted_quantities.size(); ++i)
    quality.resolutions[i] = errors_[group][i].quantile(0.68);
  return quality;
}

std::vector<TrackQualityInterval> TrackCounter::intervals_of(std::size_t axis) const {
  const std::span edges = edges_[axis];
  std::vector<TrackQualityInterval> intervals;
  for (std::size_t i = 0; i <= edges.size(); ++i)
    intervals.push_back({i == 0 ? 0 : edges[i - 1], i < edges.size() ? edges[i] : INFINITY,
                         quality_of(first_group_[axis] + i)});
  if (std::ranges::all_of(intervals, [](const auto& interval) { return interval.quality.findable == 0; }))
    intervals.clear();
  return intervals;
}

TrackingFigures TrackCounter::figures() const {
  return {.all = quality_of(all_group),
          .prompt_efficiency = quality_of(prompt_group).efficiency,
          .displaced_efficiency = quality_of(displaced_group).efficiency,
          .signal_hits_on_tracks = tally_.ratio(of_sample::signal_hits_on_tracks, of_sample::signal_hits),
          .tracks_per_event = tally_.ratio(of_sample::tracks, of_sample::events),
          .timed = tally_.ratio(of_sample::timed, of_sample::tracks),
          .events_past_limit = tally_.total(of_sample::past_limit),
          .by_pt = intervals_of(pt_axis),
          .by_theta = intervals_of(theta_axis),
          .by_origin = intervals_of(origin_axis)};
}

}  // namespace mdctrig::evaluation
