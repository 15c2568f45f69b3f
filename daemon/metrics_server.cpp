#include "metrics_server.hpp"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>
#include <unistd.h>

#include <fstream>
#include <future>
#include <mutex>

#include "mdctrig/io/error.hpp"
#include "service.hpp"

namespace mdctrig::daemon {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using prometheus::MetricType;

/// One scrape's answer: a family, then its samples, and so on.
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
  Page& add(const Tally& tally, Labels labels = {}) {
    return add(static_cast<double>(tally.get()), std::move(labels));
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
    metric.label = std::move(labels);
    return metric;
  }
};

double seconds(link::Duration duration) { return std::chrono::duration<double>(duration).count(); }
double unix_time() { return seconds(std::chrono::system_clock::now().time_since_epoch()); }

double resident_bytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(getpagesize());
}

void add_events(Page& page, const Metrics& metrics) {
  page.counter("events_total", "Events that were filtered.").add(metrics.events);
  page.counter("hits_total", "Hits of those events.").add(metrics.hits);
  page.counter("kept_hits_total",
               "Hits that were kept. Over mdctrig_hits_total, this is the output fraction.")
      .add(metrics.kept_hits);
  page.counter("segments_total", "Segments that were found.").add(metrics.segments);
  page.counter("flagged_events_total", "Events that went on whole, by flag.")
      .add(metrics.unjudged, {{"flag", "unjudged"}})
      .add(metrics.passthrough, {{"flag", "passthrough"}});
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
  for (std::size_t i = 0; const char* cause : {"capacity", "deadline", "reload"}) {
    page.add(metrics.batches[i++], {{"closed_by", cause}});
  }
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
  page.histogram("end_to_end_latency_seconds",
                 "The same, but from the producer's stamp, so by two hosts' clocks.")
      .add(metrics.end_to_end_latency);
  page.gauge("pending_events", "Events taken in and not yet delivered.").add(metrics.pending_events);
  page.gauge("budget_events", "The credit that all producers share.").add(metrics.budget_events);
  page.counter("backpressure_seconds_total",
               "Time with over three quarters of the credit in use, which slows producers.")
      .add(static_cast<double>(metrics.backpressure_ns.get()) / 1e9);
}

void add_links(Page& page, const link::Statistics& input, const link::Statistics& output) {
  using link::Statistics;
  const auto add_both = [&](Tally Statistics::* tally) {
    page.add(input.*tally, {{"link", "input"}}).add(output.*tally, {{"link", "output"}});
  };
  page.gauge("link_peers", "Producers or consumers that are connected.");
  add_both(&Statistics::peers);
  for (const auto& [name, help, tally] : {
           std::tuple("link_frames_total", "Frames taken in without repeats, or delivered.",
                      &Statistics::frames),
           {"link_events_total", "Events of those frames.", &Statistics::events},
           {"link_bytes_total", "Bytes of those frames.", &Statistics::bytes},
           {"link_connections_total", "Connections that were made.", &Statistics::connections},
           {"link_lost_peers_total", "Connections that ended without a goodbye.", &Statistics::lost_peers},
           {"link_refused_peers_total", "Failed handshakes and greetings.", &Statistics::refused_peers},
       }) {
    page.counter(name, help);
    add_both(tally);
  }

  page.counter("rejected_frames_total", "Frames that were rejected to their producer, by reason.");
  for (std::size_t fault = 1; fault < input.unreadable_frames.size(); ++fault) {
    page.add(input.unreadable_frames[fault], {{"reason", std::string(name(static_cast<FrameFault>(fault)))}});
  }
  page.add(input.foreign_frames, {{"reason", "other_chamber"}})
      .add(output.rejected_frames, {{"reason", "by_consumer"}});
  page.counter("resent_frames_total", "Output frames that were sent again, by reason.")
      .add(output.resent_lost, {{"reason", "peer_lost"}})
      .add(output.resent_overdue, {{"reason", "overdue"}});
  page.counter("repeated_frames_total", "Input frames that were dropped as repeats.")
      .add(input.repeated_frames);
  page.counter("missing_frames_total", "Sequence numbers that a plain input skipped.")
      .add(input.skipped_frames);
}

}  // namespace

class MetricsServer::State : public prometheus::Collectable {
 public:
  State(const Subjects& subjects, const Chamber& chamber)
      : subjects_(subjects),
        layers_(chamber.layers().begin(), chamber.layers().end()),
        backend_{{"backend", subjects.backend.name()}, {"hardware", subjects.backend.hardware()}} {}

  void show(const Rule& rule) {
    Labels labels{{"chamber", rule.chamber().name()},
                  {"hash", fmt::format("{:016x}", rule.hash())},
                  {"library_hash", fmt::format("{:016x}", rule.library().hash())},
                  {"templates", std::to_string(rule.library().templates().size())}};
    const std::lock_guard lock(mutex_);
    library_.swap(labels);
    loaded_ = unix_time();
  }

  std::vector<prometheus::MetricFamily> Collect() const override {
    const Metrics& metrics = subjects_.metrics;
    Page page;
    page.gauge("build_info", "The release.").add(1, {{"version", MDCTRIG_VERSION}});
    page.gauge("backend_info", "The matcher in use.").add(1, backend_);
    add_library(page);
    page.counter("reloads_total", "Reloads, by result.")
        .add(metrics.good_reloads, {{"result", "success"}})
        .add(metrics.failed_reloads, {{"result", "failure"}});
    page.gauge("last_reload_successful", "0 while the files on disk are not the ones in use.")
        .add(metrics.last_reload_failed.get() == 0 ? 1 : 0);
    page.gauge("start_time_seconds", "When the daemon started, since the Unix epoch.").add(started_);
    page.gauge("resident_memory_bytes", "The daemon's memory.").add(resident_bytes());
    add_events(page, metrics);
    add_occupancy(page, metrics, layers_);
    add_timing(page, metrics, subjects_.settings);
    add_links(page, subjects_.input, subjects_.output);
    return std::move(page.families);
  }

  std::string host;
  std::unique_ptr<prometheus::Exposer> exposer;

 private:
  void add_library(Page& page) const {
    const std::lock_guard lock(mutex_);
    page.gauge("library_info",
               "The library in use. Output frames carry its hash, which covers the conditions.")
        .add(1, library_);
    page.gauge("library_loaded_timestamp_seconds", "When it was loaded, since the Unix epoch.").add(loaded_);
  }

  const Subjects subjects_;
  const std::vector<Layer> layers_;
  const Labels backend_;
  const double started_ = unix_time();
  mutable std::mutex mutex_;  ///< Guards what follows, which only reloads change.
  Labels library_;
  double loaded_ = 0;
};

MetricsServer::MetricsServer(const std::string& address, const Subjects& subjects, const Rule& rule)
    : state_(std::make_shared<State>(subjects, rule.chamber())) {
  state_->show(rule);
  state_->host = address.substr(0, address.rfind(':'));
  const auto listen = [&] {
    lower_thread_priority();
    return std::make_unique<prometheus::Exposer>(address);
  };
  try {
    state_->exposer = std::async(std::launch::async, listen).get();
  } catch (const std::runtime_error&) {
    throw Error("cannot serve metrics on {}: the port is taken, or the address is not this host's", address);
  }
  state_->exposer->RegisterCollectable(state_);
}

// The server's threads must end before what they read does, whoever holds the state last.
MetricsServer::~MetricsServer() { state_->exposer.reset(); }

void MetricsServer::show(const Rule& rule) { state_->show(rule); }

std::string MetricsServer::url() const {
  return fmt::format("http://{}:{}/metrics", state_->host, state_->exposer->GetListeningPorts().front());
}

}  // namespace mdctrig::daemon
