#include "mdctrig/evaluation/counter.hpp"

#include <bit>

#include "mdctrig/evaluation/clusters.hpp"

namespace mdctrig::evaluation {
namespace {

std::size_t interval_of(std::span<const double> edges, double value) {
  return std::ranges::count_if(edges, [&](double edge) { return edge <= value; });
}

}  // namespace

Counter::Size::Size(std::uint16_t content) {
  // Eight of anything need no padding.
  const auto growth = [&](std::uint32_t FrameHeader::* count) {
    FrameHeader header{.content = static_cast<std::uint16_t>(content & ~content::truth)};
    const std::size_t empty = frame_size(header);
    header.*count = 8;
    return (frame_size(header) - empty) / 8;
  };
  event = growth(&FrameHeader::events);
  hit = growth(&FrameHeader::hits);
  segment = growth(&FrameHeader::segments);
}

Counter::Windows::Windows(const Backend& backend, const Rule& whole)
    : rule(backend,
           {whole.chamber(), {whole.library().templates().begin(), whole.library().templates().end()}},
           whole.conditions()),
      filter(backend, whole.chamber()) {}

Counter::Counter(const Backend& backend, const Rule& rule, const EvaluationSettings& settings,
                 const Layout& layout)
    : chamber_(rule.chamber()), settings_(settings), layout_(layout), tally_(layout.size), hits_(chamber_) {
  if (settings.by_template) windows_.emplace(backend, rule);
}

void Counter::count(const Frame& in, const Frame& out, std::span<const EventPlace> places) {
  labelled_ = in.has(content::track);
  const Size bare(in.header.content);
  const Size with_segments(out.header.content);
  if (windows_) {
    windows_->output.clear();
    windows_->filter.run(windows_->rule, {&in, 1}, windows_->output);
  }
  for (std::size_t event = 0; event < in.header.events; ++event) {
    counts_ = tally_.of_draw(places[event].draw);
    whole_ = (out.flags[event] & flag::whole) != 0;
    counts_[layout_.events] += 1;
    counts_[layout_.labelled_events] += labelled_ ? 1 : 0;
    counts_[layout_.whole_events] += whole_ ? 1 : 0;
    count_bytes(in, out, event, bare, with_segments);
    count_hits(in, out, event, !whole_ && in.has(content::pt_mev) && places[event].index < crossing_events);
    if (windows_) count_templates(in, out, event);
    if (settings_.clusters) count_clusters(in, event);
  }
}

void Counter::add(const Layout::Hits& counters, std::uint64_t hits, std::uint64_t signal) {
  counts_[counters.all] += hits;
  counts_[counters.signal] += signal;
  counts_[counters.background] += labelled_ ? hits - signal : 0;
}

void Counter::add(const Layout::Tracks& counters, std::uint64_t hits, std::uint64_t kept) {
  counts_[counters.tracks] += 1;
  counts_[counters.hits] += hits;
  counts_[counters.kept] += kept;
  counts_[counters.efficiency] += fraction_units * kept / hits;
  counts_[counters.losing] += 10 * (hits - kept) > hits ? 1 : 0;
}

void Counter::count_bytes(const Frame& in, const Frame& out, std::size_t event, const Size& bare,
                          const Size& with_segments) {
  const std::size_t kept = out.wires_of(event).size();
  const std::size_t segments = out.segment_begin[event + 1] - out.segment_begin[event];
  const auto bytes_out = [&](Forward forward) -> auto& {
    return counts_[layout_.bytes_out[static_cast<int>(forward)]];
  };
  counts_[layout_.segments] += segments;
  counts_[layout_.bytes_in] += bare.of(in.wires_of(event).size(), 0);
  bytes_out(Forward::both) += with_segments.of(kept, segments);
  bytes_out(Forward::hits) += bare.of(kept, 0);
  bytes_out(Forward::segments) += with_segments.of(whole_ ? kept : 0, segments);
}

void Counter::count_hits(const Frame& in, const Frame& out, std::size_t event, bool with_crossings) {
  hits_.count(in, out, event);
  const std::size_t superlayers = layout_.superlayers.size();
  EventHits::Track signal;
  std::uint64_t fast_tracks = 0;
  hits_.for_each_track([&](std::size_t index, const EventHits::Track& track) {
    std::uint64_t hits = 0;
    std::uint64_t kept = 0;
    std::uint64_t crossings = 0;
    for (std::size_t s = 0; s <= superlayers; ++s) {
      signal.in[s] += track.in[s];
      signal.out[s] += track.out[s];
      hits += track.in[s];
      kept += track.out[s];
      crossings += track.out[s] != 0 ? 1 : 0;
    }
    count_track(in, track.hit, hits, kept);
    if (with_crossings && index < 64 && in.pt_mev[track.hit] >= crossing_pt) {
      fast_tracks |= std::uint64_t{1} << index;
      counts_[layout_.crossings] += crossings;
    }
  });
  if (fast_tracks != 0) counts_[layout_.crossing_segments] += hits_.segments_of(fast_tracks, out, event);

  const EventHits::Track& rest = hits_.background();
  std::uint64_t signal_in = 0;
  std::uint64_t signal_out = 0;
  for (std::size_t s = 0; s <= superlayers; ++s) {
    signal_in += signal.in[s];
    signal_out += signal.out[s];
    if (s == superlayers) break;
    add(layout_.superlayers[s].in, signal.in[s] + rest.in[s], signal.in[s]);
    add(layout_.superlayers[s].out, signal.out[s] + rest.out[s], signal.out[s]);
  }
  add(layout_.total.in, in.wires_of(event).size(), signal_in);
  add(layout_.total.out, out.wires_of(event).size(), signal_out);
}

void Counter::count_track(const Frame& in, std::size_t hit, std::uint64_t hits, std::uint64_t kept) {
  add(layout_.all_tracks, hits, kept);
  if (in.has(content::pt_mev) && in.pt_mev[hit] > 0)
    add(layout_.pt[interval_of(settings_.pt_edges, in.pt_mev[hit])], hits, kept);
  if (in.has(content::theta_deg)) add(layout_.theta[interval_of(theta_edges, in.theta_deg[hit])], hits, kept);
  if (in.has(content::origin_mm))
    add(layout_.origin[interval_of(origin_edges, in.origin_mm[hit])], hits, kept);
  if (in.has(content::pdg)) {
    const auto* type =
        std::ranges::find(particle_types, std::abs(std::int64_t{in.pdg[hit]}), &ParticleType::pdg);
    add(layout_.particle[type - particle_types.begin()], hits, kept);
  }
}

void Counter::count_templates(const Frame& in, const Frame& out, std::size_t event) {
  Attribution& attribution = windows_->attribution;
  attribution.examine(in, view_frame(windows_->output), event);
  for (const std::uint16_t t : attribution.firings()) counts_[layout_.templates[t].firings] += 1;
  for (std::size_t i = out.hit_begin[event]; !whole_ && i < out.hit_begin[event + 1]; ++i) {
    if (const auto t = attribution.sole_keeper(out.wires[i]))
      add(layout_.templates[*t].sole, 1, labelled_ && out.track[i] != 0 ? 1 : 0);
  }
}

void Counter::count_clusters(const Frame& in, std::size_t event) {
  for (const int size : background_cluster_sizes(chamber_, in, event)) {
    counts_[layout_.clustered_hits] += size;
    counts_[layout_.cluster_hits[std::min<int>(std::bit_width(size - 1U), cluster_bins - 1)]] += size;
  }
}

}  // namespace mdctrig::evaluation
