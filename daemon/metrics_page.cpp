#include "metrics_page.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <ranges>

#include "log.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig::daemon {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using prometheus::MetricType;

/// Builds the answer to one scrape. Start a metric family, then `add` its samples.
class Page {
 public:
  Page& counter(const char* name, const char* help) { return family(name, help, MetricType::Counter); }
  Page& gauge(const char* name, const char* help) { return family(name, help, MetricType::Gauge); }
  Page& histogram(const char* name, const char* help) { return family(name, help, MetricType::Histogram); }

  Page& add(double value, Labels labels = {}) {
    prometheus::ClientMetric& metric = sample(std::move(labels));
    metric.counter.value = metric.gauge.value = value;
    return *this;
  }
  Page& add(const Counter& counter, Labels labels = {}) {
    return add(static_cast<double>(counter.get()), std::move(labels));
  }
  template <const auto& Bounds>
  Page& add(const Histogram<Bounds>& from, Labels labels = {}) {
    auto& to = sample(std::move(labels)).histogram;
    to.sample_sum = from.sum.load(std::memory_order_relaxed);
    for (std::size_t i = 0; i < from.buckets.size(); ++i) {
      to.sample_count += from.buckets[i].get();
      to.bucket.push_back(
          {to.sample_count, i < Bounds.size() ? Bounds[i] : std::numeric_limits<double>::infinity()});
    }
    return *this;
  }

  std::vector<prometheus::MetricFamily> families;

 private:
  Page& family(const char* name, const char* help, MetricType type) {
    families.push_back({std::string("mdctrig_") + name, help, type, {}});
    return *this;
  }
  prometheus::ClientMetric& sample(Labels labels) {
    prometheus::ClientMetric& metric = families.back().metric.emplace_back();
    for (auto& label : labels)
      label.value = printable(label.value);  // Prometheus drops a page that is not UTF-8.
    metric.label = std::move(labels);
    return metric;
  }
};

double resident_bytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(getpagesize());
}

void add_events(Page& page, const Metrics& metrics) {
  page.counter("events_total", "Events that were filtered.").add(metrics.events);
  page.counter("hits_total", "Hits of those events.").add(metrics.hits);
  page.counter("kept_hits_total",
               "Hits that the chain kept, or could not judge. The prescale adds none to these.")
      .add(metrics.kept_hits);
  page.counter("segments_total", "Segments that were found.").add(metrics.segments);
  page.counter("tracks_total", "Tracks that were found.").add(metrics.tracks);
  page.counter("timed_tracks_total", "Tracks whose fit used drift times.").add(metrics.timed_tracks);
  page.counter("past_limit_events_total",
               "Events that have no tracks because they are past a limit of the tracker.")
      .add(metrics.past_limit);
  page.counter("filter_cpu_seconds_total", "CPU time that deciding took, summed over threads.")
      .add(static_cast<double>(metrics.filter_cpu_ns.get()) / 1e9);
  page.counter("flagged_events_total", "Events that went on whole, by flag.")
      .add(metrics.unknown_wire.get() + metrics.missing_column.get(), {{"flag", "unjudged"}})
      .add(metrics.passthrough, {{"flag", "passthrough"}});
  page.counter("unjudged_events_total", "Events that were flagged unjudged, by reason.")
      .add(metrics.unknown_wire, {{"reason", "unknown_wire"}})
      .add(metrics.missing_column, {{"reason", "missing_column"}});
  page.counter("untimed_events_total", "Events without tdc, to which the time window could not apply.")
      .add(metrics.untimed);
  page.counter("range_checked_events_total",
               "Sampled events whose tdc or adc was compared with the library's training.")
      .add(metrics.range_checked);
  page.counter("out_of_range_events_total", "Those of them that were far from it.").add(metrics.out_of_range);
}

void add_menu(Page& page, const Metrics& metrics, const DaemonState& state) {
  page.counter("rejected_events_total", "Events that the menu rejected.").add(metrics.rejected);
  page.counter("line_held_events_total", "Events for which a line of the menu held, before its prescale.");
  for (const auto& [name, counters] : state.lines) page.add(counters->held, {{"line", name}});
  page.counter("line_accepted_events_total", "Events that a line of the menu accepted, after its prescale.");
  for (const auto& [name, counters] : state.lines) page.add(counters->accepted, {{"line", name}});
}

void add_watch(Page& page, const Watch& watch, const DaemonState& state) {
  Watch::Figures figures = watch.figures();
  if (figures.decision != state.decision || !state.why_unwatched.empty())
    figures = {.cpu_time = figures.cpu_time};
  page.gauge("watch_on", "1 if the retention is measured on a sample of the input.")
      .add(state.why_unwatched.empty() ? 1 : 0);
  page.gauge("watch_tracks", "Long tracks in the raw hits of the latest sampled events.")
      .add(static_cast<double>(figures.tracks));
  page.counter("watch_cpu_seconds_total", "CPU time that the watch took.").add(seconds(figures.cpu_time));
  const auto add_each = [&](double Figure::* part) {
    const auto add = [&](const Figure& figure, const std::string& superlayer) {
      if (!std::isnan(figure.error)) page.add(figure.*part, {{"superlayer", superlayer}});
    };
    add(figures.retention, "all");
    for (const auto [index, figure] : std::views::enumerate(figures.by_superlayer))
      add(figure, std::to_string(index));
  };
  page.gauge("watch_retention_ratio",
             "The share of those tracks' hits that the chain keeps. Absent while they are too few.");
  add_each(&Figure::value);
  page.gauge("watch_retention_error_ratio", "The standard error of that share.");
  add_each(&Figure::error);
}

void add_occupancy(Page& page, const Metrics& metrics, std::span<const Layer> layers) {
  const std::size_t superlayers = layers.back().superlayer + 1;
  std::vector<double> hits(superlayers);
  std::vector<double> wires(superlayers);
  for (std::size_t i = 0; i < layers.size(); ++i) {
    hits[layers[i].superlayer] += static_cast<double>(metrics.sampled_hits[i].get());
    wires[layers[i].superlayer] += static_cast<double>(metrics.sampled_events.get()) * layers[i].wires;
  }
  const auto add_each = [&](const std::vector<double>& values) {
    for (std::size_t i = 0; i < superlayers; ++i) page.add(values[i], {{"superlayer", std::to_string(i)}});
  };
  page.counter("occupancy_hits_total",
               "Input hits in one event of 64. Over mdctrig_occupancy_wires_total, this is the occupancy.");
  add_each(hits);
  page.counter("occupancy_wires_total", "Wires that could have been hit in those events.");
  add_each(wires);
}

void add_timing(Page& page, const Metrics& metrics, const Settings& settings) {
  page.counter("batches_total", "Batches, by what closed them.");
  constexpr std::array causes{"capacity", "deadline", "reload"};
  for (const auto [batches, cause] : std::views::zip(metrics.batches, causes))
    page.add(batches, {{"closed_by", cause}});
  page.histogram("batch_fill_ratio", "A batch's events over the 1024 that it can hold.")
      .add(metrics.batch_fill);
  page.gauge("batch_deadline_seconds",
             "The time from a batch's first frame within which it is meant to be matched.")
      .add(seconds(settings.batch_deadline));
  page.histogram("stage_duration_seconds",
                 "Time of a batch in each stage; deliver ends when it is acknowledged.");
  for (std::size_t i = 0; i < stage_names.size(); ++i)
    page.add(metrics.stages[i], {{"stage", stage_names[i]}});
  page.histogram("latency_seconds",
                 "Time of an event from its arrival until its result is given to the output link.")
      .add(metrics.latency);
  page.counter("late_events_total", "Events for which that was over 5 ms more than the batch deadline.")
      .add(metrics.late_events);
  page.histogram("end_to_end_latency_seconds", "Latency from the producer's stamp, so by two hosts' clocks.")
      .add(metrics.end_to_end_latency);
  page.gauge("pending_events", "Events taken in and not yet delivered.").add(metrics.pending_events);
  page.gauge("budget_events", "The credit that all producers share.").add(metrics.budget_events);
  page.counter("backpressure_seconds_total",
               "Time with over three quarters of the credit in use, which slows producers.")
      .add(static_cast<double>(metrics.backpressure_ns.get()) / 1e9);
}

void add_links(Page& page, const link::Statistics& input, const link::Statistics& output) {
  using link::Statistics;
  const auto add_both = [&](Counter Statistics::* counter) {
    page.add(input.*counter, {{"link", "input"}}).add(output.*counter, {{"link", "output"}});
  };
  page.gauge("link_peers", "Producers or consumers that are connected.");
  add_both(&Statistics::peers);
  for (const auto& [name, help, counter] : {
           std::tuple("link_frames_total", "Frames taken in without repeats, or delivered.",
                      &Statistics::frames),
           {"link_events_total", "Events of those frames.", &Statistics::events},
           {"link_bytes_total", "Bytes of those frames.", &Statistics::bytes},
           {"link_connections_total", "Connections that were made.", &Statistics::connections},
           {"link_lost_peers_total", "Connections that ended without a goodbye.", &Statistics::lost_peers},
           {"link_refused_peers_total", "Failed handshakes and greetings.", &Statistics::refused_peers},
       }) {
    page.counter(name, help);
    add_both(counter);
  }

  page.counter("rejected_frames_total", "Frames that the daemon or a consumer rejected, by reason.");
  for (const auto [fault, frames] : std::views::enumerate(input.unreadable_frames))
    page.add(frames, {{"reason", std::string(name(static_cast<FrameFault>(fault)))}});
  page.add(input.foreign_frames, {{"reason", "other_chamber"}})
      .add(output.rejected_frames, {{"reason", "by_consumer"}});
  page.counter("resent_frames_total", "Output frames that were sent again, by reason.")
      .add(output.resent_lost, {{"reason", "peer_lost"}})
      .add(output.resent_overdue, {{"reason", "overdue"}})
      .add(output.resent_rejected, {{"reason", "rejected"}});
  page.counter("repeated_frames_total", "Input frames that were dropped as repeats.")
      .add(input.repeated_frames);
  page.counter("missing_frames_total", "Sequence numbers that a plain input skipped.")
      .add(input.skipped_frames);
}

void add_tap(Page& page, const link::Statistics* tap) {
  page.gauge("tap_readers", "Readers that are connected to the tap.").add(tap ? tap->peers.get() : 0);
  page.counter("tap_events_total", "Copies of events that were sent to them.")
      .add(tap ? tap->events.get() : 0);
}

void add_process(Page& page, const Monitored& daemon) {
  page.gauge("build_info", "The release.").add(1, {{"version", MDCTRIG_VERSION}});
  page.gauge("backend_info", "The matcher in use.")
      .add(1, {{"backend", daemon.backend}, {"hardware", daemon.hardware}});
  page.gauge("start_time_seconds", "When the daemon started, since the Unix epoch.")
      .add(seconds(daemon.start_date.time_since_epoch()));
  page.gauge("resident_memory_bytes", "The daemon's memory.").add(resident_bytes());
  page.counter("dropped_log_lines_total", "Lines that were dropped because the log was not being read.")
      .add(dropped_log_lines());
}

void add_library(Page& page, const Monitored& daemon, const DaemonState& state) {
  page.gauge("library_info", "The library in use. Output frames carry its hash, which covers the conditions.")
      .add(1, {{"chamber", daemon.chamber.name()},
               {"hash", fmt::format("{:016x}", state.decision)},
               {"library_hash", fmt::format("{:016x}", state.library_hash)},
               {"templates", std::to_string(state.templates)}});
  page.gauge("library_loaded_timestamp_seconds", "When it was loaded, since the Unix epoch.")
      .add(seconds(state.loaded.time_since_epoch()));
  page.gauge("decision_stored", "0 if the files in use could not be kept in the decision folder.")
      .add(state.store_failure.empty() ? 1 : 0);
  page.counter("reloads_total", "Reloads, by result.")
      .add(daemon.metrics.good_reloads, {{"result", "success"}})
      .add(daemon.metrics.failed_reloads, {{"result", "failure"}});
  page.gauge("last_reload_successful", "0 while the files on disk are not the ones in use.")
      .add(state.reload_failure.empty() ? 1 : 0);
}

}  // namespace

std::vector<prometheus::MetricFamily> collect_metrics(const Monitored& daemon, const DaemonState& state) {
  Page page;
  add_process(page, daemon);
  add_library(page, daemon, state);
  add_events(page, daemon.metrics);
  add_menu(page, daemon.metrics, state);
  add_watch(page, daemon.watch, state);
  add_occupancy(page, daemon.metrics, daemon.chamber.layers());
  add_timing(page, daemon.metrics, daemon.settings);
  add_links(page, daemon.input, daemon.output);
  add_tap(page, daemon.tap);
  return std::move(page.families);
}

}  // namespace mdctrig::daemon
