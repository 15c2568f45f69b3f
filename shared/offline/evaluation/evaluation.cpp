#include "mdctrig/evaluation/evaluation.hpp"

#include <algorithm>
#include <cmath>

#include "mdctrig/evaluation/counter.hpp"
#include "mdctrig/evaluation/track_counter.hpp"
#include "mdctrig/filter/filter_file.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/retention/shared_background.hpp"

namespace mdctrig {
namespace {

using namespace evaluation;

/// Numbers the events of a file, and gives the same draw to events that share a recorded background.
class Placer {
 public:
  explicit Placer(const Chamber& chamber) : wires_(chamber.wire_count()) {}

  EventPlace next(const Frame& frame, std::size_t event) {
    EventPlace place{events_++, Tally::draw_of(frame.header.run, frame.numbers[event])};
    // Recognising a background takes as long as the chain does. So once `patience` events have brought no
    // repeat, only a few events are looked at, until one of those repeats an earlier background.
    constexpr std::uint64_t patience = 2000;
    constexpr std::uint64_t watch_interval = 64;
    if (place.index < last_repeat_ + patience || place.index % watch_interval == 0) {
      const std::uint64_t repeats = backgrounds_.repeats();
      place.draw = backgrounds_.first_with({frame, event, wires_}, place.draw);
      if (backgrounds_.repeats() > repeats) last_repeat_ = place.index;
    }
    return place;
  }
  std::uint64_t repeats() const { return backgrounds_.repeats(); }

 private:
  int wires_;
  SharedBackground backgrounds_;
  std::uint64_t events_ = 0;
  std::uint64_t last_repeat_ = 0;
};

HitFigures hit_figures(const Tally& sample, const Layout::Flow& flow) {
  const Figure passed = sample.ratio(flow.out.background, flow.in.background);
  return {sample.total(flow.in.all),
          sample.total(flow.in.signal),
          sample.total(flow.in.background),
          sample.ratio(flow.out.signal, flow.in.signal),
          sample.ratio(flow.out.all, flow.in.all),
          {1 - passed.value, passed.error}};
}

TrackFigures track_figures(const Tally& sample, const Layout::Tracks& counters, double min, double max) {
  const Figure mean = sample.ratio(counters.efficiency, counters.tracks);
  return {std::isinf(max) ? fmt::format("from {}", min) : fmt::format("{} to {}", min, max),
          min,
          max,
          sample.total(counters.tracks),
          sample.total(counters.hits),
          sample.ratio(counters.kept, counters.hits),
          {mean.value / fraction_units, mean.error / fraction_units},
          sample.ratio(counters.losing_a_tenth, counters.tracks),
          sample.ratio(counters.losing_half, counters.tracks)};
}

/// The figures of each interval, or nothing if no interval has a track. Rows past the `edges` have no upper
/// limit.
std::vector<TrackFigures> breakdown(const Tally& sample, std::span<const Layout::Tracks> counters,
                                    std::span<const double> edges) {
  std::vector<TrackFigures> rows;
  rows.reserve(counters.size());
  for (std::size_t i = 0; i < counters.size(); ++i)
    rows.push_back(track_figures(sample, counters[i], i == 0 || i > edges.size() ? 0 : edges[i - 1],
                                 i < edges.size() ? edges[i] : INFINITY));
  if (std::ranges::max(rows, {}, &TrackFigures::tracks).tracks == 0) rows.clear();
  return rows;
}

Evaluation summarise(const Tally& sample, const Layout& layout, const EvaluationSettings& settings) {
  Evaluation result{.events = sample.total(layout.events),
                    .labelled_events = sample.total(layout.labelled_events),
                    .whole_events = sample.total(layout.whole_events),
                    .total = hit_figures(sample, layout.total),
                    .all_tracks = track_figures(sample, layout.all_tracks, 0, INFINITY),
                    .background_to_signal = sample.ratio(layout.total.in.background, layout.total.in.signal),
                    .segments_per_event = sample.ratio(layout.segments, layout.events),
                    .segments_per_crossing = sample.ratio(layout.crossing_segments, layout.crossings),
                    .by_pt = breakdown(sample, layout.pt, settings.pt_edges),
                    .by_theta = breakdown(sample, layout.theta, theta_edges),
                    .by_origin = breakdown(sample, layout.origin, origin_edges),
                    .by_particle = breakdown(sample, layout.particle, {})};
  for (std::size_t i = 0; i < result.by_particle.size(); ++i)
    result.by_particle[i].name = i < particle_types.size() ? particle_types[i].name : "other";
  for (std::size_t i = 0; i < compared_forwards.size(); ++i)
    result.bytes_by_forward[i] = sample.ratio(layout.bytes_by_forward[i], layout.bytes_in);
  result.bytes_out_per_byte_in = sample.ratio(layout.bytes_out, layout.bytes_in);
  for (const Layout::Flow& flow : layout.superlayers)
    result.by_superlayer.push_back(hit_figures(sample, flow));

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

  struct Job {
    std::optional<Counter> counter;  ///< Made on first use: a small file needs few threads.
    std::optional<TrackCounter> tracks;
    std::optional<MenuCounter> lines;
    MenuStage menu_stage;
    Bytes decided;
    std::vector<EventPlace> places;  ///< Of the events that were read and are not yet counted.
  };
  const Layout layout(rule.library(), settings);
  const TrackCounter::Edges edges{settings.pt_edges, theta_edges, origin_edges};
  std::vector<Job> jobs(settings.threads);
  Placer placer(rule.chamber());
  const auto place_events = [&](unsigned thread, const Frame& in) {
    if (!rule.can_judge(in))
      throw Error("{} has events without {}, which the library needs", path,
                  hit_column_names(rule.library().columns() & ~in.header.content, " and "));
    for (std::size_t event = 0; event < in.header.events; ++event)
      jobs[thread].places.push_back(placer.next(in, event));
  };
  const auto count = [&](unsigned thread, const Frame& in, const Frame& out) {
    auto& [counter, tracks, lines, menu_stage, bytes, places] = jobs[thread];
    Frame decided = out;
    if (!rule.menu().empty()) {
      bytes.clear();
      decided = menu_stage.decide(rule.menu(), out,
                                  Forward::both.with(content::tracks | content::lines).content(), bytes);
      if (!lines) lines.emplace(rule.menu());
      for (std::size_t event = 0; event < in.header.events; ++event)
        lines->count(in, out, decided, event, places[event].draw);
    }
    if (!counter) counter.emplace(backend, rule, settings, layout);
    counter->count(in, out, decided, places);
    if (rule.tracking()) {
      if (!tracks) tracks.emplace(rule.chamber(), edges);
      for (std::size_t event = 0; event < in.header.events; ++event)
        if ((out.flags[event] & flag::unjudged) == 0) tracks->count(in, out, event, places[event].draw);
    }
    places.erase(places.begin(), places.begin() + in.header.events);
  };
  const FrameVisitors visitors{.on_reading = place_events, .in_parallel = count};
  const Forward forward = Forward::both.with(rule.tracking() ? content::tracks : 0);
  const Rule on_every_event(backend, rule.library(), rule.conditions().without_prescale(), forward);
  if (filter_file(path, backend, on_every_event, settings.threads, visitors, settings.reading, forward)
          .events == 0)
    throw Error("{}: there is no event to evaluate", path);

  Tally tally(layout.size);
  TrackCounter tracks(rule.chamber(), edges);
  MenuCounter lines(rule.menu());
  for (const Job& job : jobs) {
    if (job.lines) lines.add(*job.lines);
    if (job.tracks) tracks += *job.tracks;
    if (job.counter) tally += job.counter->tally();
  }
  Evaluation result = summarise(tally, layout, settings);
  result.repeated_events = placer.repeats();
  if (rule.tracking()) result.tracking = tracks.figures();
  if (!rule.menu().empty()) result.menu = lines.figures();
  return result;
}

}  // namespace mdctrig
