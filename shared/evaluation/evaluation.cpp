#include "mdctrig/evaluation/evaluation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "mdctrig/evaluation/attribution.hpp"
#include "mdctrig/evaluation/clusters.hpp"
#include "mdctrig/filter/filter_file.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

/// Sums of fractions are kept in whole units of this size, so that their order does not matter.
constexpr std::uint64_t fraction_units = 1 << 24;
constexpr int cluster_bins = 6;  // 1, 2, 3 to 4, 5 to 8, 9 to 16, more.

/// Where each counter lies in a tally.
struct Layout {
  struct Hits {
    std::size_t all, signal, background;
  };
  struct Flow {
    Hits in, out;
  };
  struct Tracks {
    std::size_t tracks, hits, kept, efficiency, losing;
  };
  struct Template {
    std::size_t firings;
    Hits sole;
  };

  Layout(const Library& library, std::size_t pt_intervals)
      : superlayers(library.chamber().superlayers().size()),
        pt(pt_intervals),
        templates(library.templates().size()) {
    std::ranges::generate(superlayers, [&] { return next_flow(); });
    std::ranges::generate(pt, [&] { return next_tracks(); });
    std::ranges::generate(templates, [&] { return Template{size++, next_hits()}; });
    std::ranges::generate(cluster_hits, [&] { return size++; });
  }
  Hits next_hits() { return {size++, size++, size++}; }
  Flow next_flow() { return {next_hits(), next_hits()}; }
  Tracks next_tracks() { return {size++, size++, size++, size++, size++}; }

  std::size_t size = 0;
  std::size_t events = size++, labelled_events = size++, whole_events = size++, segments = size++;
  std::size_t bytes_in = size++, bytes_out = size++, clustered_hits = size++;
  Flow total = next_flow();
  Tracks all_tracks = next_tracks();
  std::vector<Flow> superlayers;
  std::vector<Tracks> pt;
  std::vector<Template> templates;
  std::array<std::size_t, cluster_bins> cluster_hits{};
};

/// An event's share of a frame without truth. It is taken over eight such events, which need no padding.
std::uint64_t event_bytes(const Frame& frame, std::size_t event) {
  FrameHeader header{.content = static_cast<std::uint16_t>(frame.header.content & ~content::truth)};
  const std::size_t empty = frame_size(header);
  header.events = 8;
  header.hits = 8 * frame.wires_of(event).size();
  if (frame.has(content::segments))
    header.segments = 8 * (frame.segment_begin[event + 1] - frame.segment_begin[event]);
  return (frame_size(header) - empty) / 8;
}

/// One thread's counting.
class Counter {
 public:
  Counter(const Rule& rule, const EvaluationSettings& settings, const Layout& layout)
      : chamber_(rule.chamber()),
        settings_(settings),
        layout_(layout),
        tally_(layout.size),
        attribution_(rule) {}

  const Tally& tally() const { return tally_; }

  void count(const Frame& in, const Frame& out, std::size_t event) {
    counts_ = tally_.of_event(in.header.run, in.numbers[event]);
    labelled_ = in.has(content::track);
    const bool whole = (out.flags[event] & flag::whole) != 0;
    counts_[layout_.events] += 1;
    counts_[layout_.labelled_events] += labelled_ ? 1 : 0;
    counts_[layout_.whole_events] += whole ? 1 : 0;
    counts_[layout_.segments] += out.segment_begin[event + 1] - out.segment_begin[event];
    counts_[layout_.bytes_in] += event_bytes(in, event);
    counts_[layout_.bytes_out] += event_bytes(out, event);
    count_hits(in, event, &Layout::Flow::in);
    count_hits(out, event, &Layout::Flow::out);
    if (labelled_) count_tracks(in, out, event);

    attribution_.examine(in, out, event);
    for (const std::uint16_t t : attribution_.firings()) counts_[layout_.templates[t].firings] += 1;
    for (std::size_t i = out.hit_begin[event]; !whole && i < out.hit_begin[event + 1]; ++i) {
      if (const auto t = attribution_.sole_keeper(out.wires[i]))
        add(layout_.templates[*t].sole, 1, labelled_ && out.track[i] != 0 ? 1 : 0);
    }
    if (settings_.clusters) count_clusters(in, event);
  }

 private:
  struct Track {
    float pt = 0;
    std::uint64_t hits = 0;
    std::uint64_t kept = 0;
  };

  void add(const Layout::Hits& counters, std::uint64_t hits, std::uint64_t signal) {
    counts_[counters.all] += hits;
    counts_[counters.signal] += signal;
    counts_[counters.background] += labelled_ ? hits - signal : 0;
  }

  void count_hits(const Frame& frame, std::size_t event, Layout::Hits Layout::Flow::* side) {
    std::array<std::uint32_t, max_layers> hits{};
    std::array<std::uint32_t, max_layers> signal{};
    for (std::size_t i = frame.hit_begin[event]; i < frame.hit_begin[event + 1]; ++i) {
      hits[layer_of(frame.wires[i])] += 1;
      if (labelled_) signal[layer_of(frame.wires[i])] += frame.track[i] != 0 ? 1 : 0;
    }
    for (std::size_t layer = 0; layer < max_layers; ++layer) {
      add(layout_.total.*side, hits[layer], signal[layer]);
      if (layer < chamber_.layers().size())
        add(layout_.superlayers[chamber_.layers()[layer].superlayer].*side, hits[layer], signal[layer]);
    }
  }

  /// Tracks are nearly always numbered from 1, and an array spares each hit a search that no branch predicts.
  Track& track_of(std::int32_t number) {
    return static_cast<std::uint32_t>(number) < first_tracks_.size() ? first_tracks_[number]
                                                                     : other_tracks_[number];
  }

  void count_tracks(const Frame& in, const Frame& out, std::size_t event) {
    first_tracks_ = {};
    other_tracks_.clear();
    const bool has_pt = in.has(content::pt_mev);
    for (std::size_t i = in.hit_begin[event]; i < in.hit_begin[event + 1]; ++i) {
      Track& track = track_of(in.track[i]);
      track.hits += 1;
      track.pt = has_pt ? in.pt_mev[i] : 0;
    }
    for (std::size_t i = out.hit_begin[event]; i < out.hit_begin[event + 1]; ++i)
      track_of(out.track[i]).kept += 1;
    for (const Track& track : std::span(first_tracks_).subspan(1)) count_track(track);
    for (const auto& [number, track] : other_tracks_) count_track(track);
  }

  void count_track(const Track& track) {
    if (track.hits == 0) return;
    add(layout_.all_tracks, track);
    const auto interval = std::ranges::upper_bound(settings_.pt_edges, track.pt) - settings_.pt_edges.begin();
    if (track.pt > 0) add(layout_.pt[interval], track);
  }

  void add(const Layout::Tracks& counters, const Track& track) {
    counts_[counters.tracks] += 1;
    counts_[counters.hits] += track.hits;
    counts_[counters.kept] += track.kept;
    counts_[counters.efficiency] += fraction_units * track.kept / track.hits;
    counts_[counters.losing] += 10 * (track.hits - track.kept) > track.hits ? 1 : 0;
  }

  void count_clusters(const Frame& in, std::size_t event) {
    for (const int size : background_cluster_sizes(chamber_, in, event)) {
      counts_[layout_.clustered_hits] += size;
      counts_[layout_.cluster_hits[std::min<int>(std::bit_width(size - 1U), cluster_bins - 1)]] += size;
    }
  }

  const Chamber& chamber_;
  const EvaluationSettings& settings_;
  const Layout& layout_;
  Tally tally_;
  Attribution attribution_;

  // Of the event being counted.
  std::span<std::uint64_t> counts_;
  bool labelled_ = false;
  std::array<Track, 32> first_tracks_;
  std::map<std::int32_t, Track> other_tracks_;
};

HitFigures hit_figures(const Bootstrap& sample, const Layout::Flow& flow) {
  const Figure passed = sample.ratio(flow.out.background, flow.in.background);
  return {sample.total(flow.in.all),
          sample.total(flow.in.signal),
          sample.total(flow.in.background),
          sample.ratio(flow.out.signal, flow.in.signal),
          sample.ratio(flow.out.all, flow.in.all),
          {1 - passed.value, passed.error}};
}

TrackFigures track_figures(const Bootstrap& sample, const Layout::Tracks& counters, double pt_min,
                           double pt_max) {
  const Figure mean = sample.ratio(counters.efficiency, counters.tracks);
  return {pt_min,
          pt_max,
          sample.total(counters.tracks),
          sample.total(counters.hits),
          sample.ratio(counters.kept, counters.hits),
          {mean.value / fraction_units, mean.error / fraction_units},
          sample.ratio(counters.losing, counters.tracks)};
}

Evaluation summarise(const Bootstrap& sample, const Layout& layout, const EvaluationSettings& settings) {
  Evaluation result{.events = sample.total(layout.events),
                    .labelled_events = sample.total(layout.labelled_events),
                    .whole_events = sample.total(layout.whole_events),
                    .total = hit_figures(sample, layout.total),
                    .all_tracks = track_figures(sample, layout.all_tracks, 0, INFINITY),
                    .background_to_signal = sample.ratio(layout.total.in.background, layout.total.in.signal),
                    .segments_per_event = sample.ratio(layout.segments, layout.events),
                    .bytes_out_per_byte_in = sample.ratio(layout.bytes_out, layout.bytes_in)};
  for (const Layout::Flow& flow : layout.superlayers)
    result.by_superlayer.push_back(hit_figures(sample, flow));

  const std::vector<double>& edges = settings.pt_edges;
  for (std::size_t i = 0; i <= edges.size(); ++i) {
    result.by_pt.push_back(track_figures(sample, layout.pt[i], i == 0 ? 0 : edges[i - 1],
                                         i < edges.size() ? edges[i] : INFINITY));
  }
  if (std::ranges::max(result.by_pt, {}, &TrackFigures::tracks).tracks == 0) result.by_pt.clear();

  for (const auto& [firings, sole] : layout.templates) {
    result.by_template.push_back({sample.ratio(firings, layout.events), sample.ratio(sole.all, layout.events),
                                  sample.ratio(sole.signal, layout.labelled_events),
                                  sample.ratio(sole.background, layout.labelled_events)});
  }
  for (int bin = 0; settings.clusters && bin < cluster_bins; ++bin) {
    result.clusters.push_back({(1 << bin) / 2 + 1, bin + 1 < cluster_bins ? 1 << bin : 0,
                               sample.ratio(layout.cluster_hits[bin], layout.clustered_hits)});
  }
  return result;
}

}  // namespace

Evaluation evaluate(const std::string& path, const Backend& backend, const Rule& rule,
                    const EvaluationSettings& settings) {
  double last = 0;
  for (const double edge : settings.pt_edges) {
    if (!(edge > last) || std::isinf(edge))
      throw Error("the edges of the pT intervals must be finite and rise from above 0, but {} follows {}",
                  edge, last);
    last = edge;
  }

  const Layout layout(rule.library(), settings.pt_edges.size() + 1);
  std::vector<std::optional<Counter>> counters(settings.threads);
  const auto count = [&](unsigned thread, const Frame& in, const Frame& out) {
    if (!counters[thread]) counters[thread].emplace(rule, settings, layout);
    for (std::size_t event = 0; event < in.header.events; ++event) counters[thread]->count(in, out, event);
  };
  if (filter_file(path, backend, rule, settings.threads, {.in_parallel = count}, settings.reading).events ==
      0)
    throw Error("{}: there is no event to evaluate", path);

  Tally tally(layout.size);
  for (const std::optional<Counter>& counter : counters) {
    if (counter) tally += counter->tally();
  }
  return summarise(Bootstrap(tally), layout, settings);
}

}  // namespace mdctrig
