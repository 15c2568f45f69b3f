#include "mdctrig/evaluation/counter.hpp"

#include <bit>

#include "mdctrig/evaluation/clusters.hpp"

namespace mdctrig::evaluation {
namespace {

std::size_t interval_of(std::span<const double> edges, double value) {
  return std::ranges::count_if(edges, [&](double edge) { return edge <= value; });
}

/// The bytes that an event takes in a frame with this content, without truth, header or padding.
std::size_t event_bytes(std::uint16_t content, const ByTable<std::size_t>& rows) {
  std::size_t bytes = 0;
  const FrameColumns<ReadColumn> types;
  for_each_column(
      [&]<class T>(const ColumnInfo& column, std::span<T>) {
        if (column.is_in(content & ~content::truth))
          bytes += sizeof(T) * (column.form == ColumnForm::offsets ? 1 : rows[column.table]);
      },
      types);
  return bytes;
}

}  // namespace

Counter::Windows::Windows(const Backend& backend, const Rule& whole)
    : rule(backend,
           {whole.chamber(), {whole.library().templates().begin(), whole.library().templates().end()}},
           whole.conditions()),
      filter(backend, whole.chamber()) {}

Counter::Counter(const Backend& backend, const Rule& rule, const EvaluationSettings& settings,
                 const Layout& layout)
    : chamber_(rule.chamber()),
      conditions_(rule.conditions()),
      settings_(settings),
      layout_(layout),
      tally_(layout.size),
      crossings_(chamber_) {
  if (settings.by_template) windows_.emplace(backend, rule);
}

void Counter::count(const Frame& in, const Frame& out, const Frame& decided,
                    std::span<const EventPlace> places) {
  labelled_ = in.has(content::track);
  if (windows_) {
    windows_->output.clear();
    windows_->filter.run(windows_->rule, {&in, 1}, windows_->output);
  }
  for (std::size_t event = 0; event < in.header.events; ++event) {
    counts_ = tally_.of_draw(places[event].draw);
    const bool judged = (out.flags[event] & flag::unjudged) == 0;
    whole_ = !judged || conditions_.passes_through(in.header.run, in.numbers[event]);
    counts_[layout_.events] += 1;
    counts_[layout_.labelled_events] += labelled_ ? 1 : 0;
    counts_[layout_.whole_events] += whole_ ? 1 : 0;
    counts_[layout_.segments] += out.rows_of(Table::segments, event).size();
    count_bytes(in, whole_ ? out : decided, event);
    if (settings_.clusters) count_clusters(in, event);
    if (!judged) continue;
    count_hits(in, out, event);
    if (in.has(content::pt_mev) && places[event].index < crossing_events) count_crossings(in, out, event);
    if (windows_) count_templates(in, out, event);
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
  counts_[counters.losing_a_tenth] += 10 * (hits - kept) > hits ? 1 : 0;
  counts_[counters.losing_half] += 2 * (hits - kept) > hits ? 1 : 0;
}

void Counter::count_bytes(const Frame& in, const Frame& out, std::size_t event) {
  ByTable<std::size_t> rows;
  for (const TableInfo& table : table_infos) rows[table.table] = out.rows_of(table.table, event).size();
  const auto bytes_with = [&](std::uint16_t content, std::size_t hits) {
    rows[Table::hits] = hits;
    return event_bytes(content | (in.header.content & content::hit_columns), rows);
  };
  const std::size_t all = in.wires_of(event).size();
  const auto bytes_out = [&](Forward forward) {
    return bytes_with(forward.content(), whole_                     ? all
                                         : forward.has(Table::hits) ? out.wires_of(event).size()
                                                                    : 0);
  };
  counts_[layout_.bytes_in] += bytes_with(0, all);
  counts_[layout_.bytes_out] += bytes_out(settings_.forward);
  for (std::size_t i = 0; i < compared_.size(); ++i)
    counts_[layout_.bytes_by_forward[i]] += bytes_out(compared_[i]);
}

void Counter::count_hits(const Frame& in, const Frame& out, std::size_t event) {
  hits_.count(chamber_, in, out, event);
  HitCounts::Hits signal{};
  for (const auto [first_hit, hits] : hits_.tracks) {
    count_track(in, first_hit, hits.in, hits.out);
    signal.in += hits.in;
    signal.out += hits.out;
  }
  add(layout_.total.in, in.wires_of(event).size(), signal.in);
  add(layout_.total.out, out.wires_of(event).size(), signal.out);
  for (std::size_t s = 0; s < layout_.superlayers.size(); ++s) {
    const HitCounts::InSuperlayer& hits = hits_.superlayers[s];
    add(layout_.superlayers[s].in, hits.all.in, hits.signal.in);
    add(layout_.superlayers[s].out, hits.all.out, hits.signal.out);
  }
}

void Counter::count_crossings(const Frame& in, const Frame& out, std::size_t event) {
  std::vector<std::int32_t> fast;
  for (const HitCounts::Track& track : hits_.tracks)
    if (in.pt_mev[track.first_hit] >= crossing_pt && fast.size() < CrossingCounter::most_tracks)
      fast.push_back(in.track[track.first_hit]);
  if (fast.empty()) return;
  const Crossings crossings = crossings_.count(fast, out, event);
  counts_[layout_.crossings] += crossings.count;
  counts_[layout_.crossing_segments] += crossings.segments;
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
  for (std::size_t i = out.hit_begin[event]; i < out.hit_begin[event + 1]; ++i) {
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
