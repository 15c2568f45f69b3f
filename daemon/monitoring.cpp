#include "monitoring.hpp"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "log.hpp"
#include "mdctrig/io/text.hpp"
#include "metrics_page.hpp"

namespace mdctrig::daemon {
namespace {

using nlohmann::json;

/// The metrics as JSON. A key is the metric's name without "mdctrig_", followed by /VALUE for each label. A
/// histogram is a list of [bound, count].
json samples(const std::vector<prometheus::MetricFamily>& families) {
  json all;
  for (const prometheus::MetricFamily& family : families) {
    for (const prometheus::ClientMetric& metric : family.metric) {
      std::string name = family.name.substr(family.name.find('_') + 1);
      for (const auto& label : metric.label) name += "/" + label.value;
      if (family.type != prometheus::MetricType::Histogram) all[name] = metric.gauge.value;
      for (const auto& bucket : metric.histogram.bucket)
        all[name].push_back({bucket.upper_bound, bucket.cumulative_count});
    }
  }
  return all;
}

json status(const Monitored& daemon, const DaemonState& state) {
  const auto age = [now = std::chrono::system_clock::now()](auto time) { return seconds(now - time); };
  json warnings = json::array();
  for (const LogLine& line : recent_warnings())
    warnings.push_back({{"age", age(line.time)}, {"text", line.text}});
  return {{"version", MDCTRIG_VERSION},
          {"uptime", seconds(link::Clock::now() - daemon.started)},
          {"draining", state.draining},
          {"backend", daemon.backend},
          {"hardware", printable(daemon.hardware)},
          {"threads", daemon.settings.threads},
          {"chamber", printable(daemon.chamber.name())},
          {"decision", fmt::format("{:016x}", state.decision)},
          {"decision_age", age(state.loaded)},
          {"library", state.library},
          {"conditions", state.conditions},
          {"lines", state.lines | std::views::keys | std::ranges::to<std::vector>()},
          {"why_unwatched", state.why_unwatched},
          {"reload_failure", state.reload_failure},
          {"store_failure", state.store_failure},
          {"warnings", warnings},
          {"metrics", samples(collect_metrics(daemon, state))}};
}

}  // namespace

void DaemonState::apply(const LoadResult& result, const Settings& settings, Metrics& metrics) {
  reload_failure = result.rule ? "" : result.report;
  if (!result.rule) return;
  const Rule& rule = *result.rule;
  decision = rule.hash();
  library_hash = rule.library().hash();
  templates = rule.library().templates().size();
  library = printable(rule.library().describe());
  conditions = rule.conditions() == Conditions() ? "none" : rule.conditions().describe();
  lines.clear();
  for (const MenuLine& line : rule.menu().lines) lines.emplace_back(line.name, &metrics.lines[line.name]);
  why_unwatched = daemon::why_unwatched(settings, rule);
  loaded = std::chrono::system_clock::now();
  store_failure = result.store_failure;
}

Monitoring::Monitoring(const link::HostAndPort& address, Monitored daemon, DaemonState state)
    : daemon_(std::move(daemon)),
      state_(std::make_shared<DaemonState>(std::move(state))),
      server_(address, std::bind_front(&Monitoring::page, this)) {}

void Monitoring::show(DaemonState state) {
  std::shared_ptr<const DaemonState> next = std::make_shared<DaemonState>(std::move(state));
  const std::lock_guard lock(mutex_);
  state_.swap(next);
}

std::string Monitoring::url() const { return fmt::format("http://{}/metrics", server_.address().text()); }

std::optional<HttpServer::Page> Monitoring::page(std::string_view path) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const DaemonState> state = state_;
  lock.unlock();
  if (path == "/status") return {{"application/json", status(daemon_, *state).dump()}};
  if (path != "/metrics") return std::nullopt;
  return {{"text/plain; version=0.0.4; charset=utf-8",
           prometheus::TextSerializer().Serialize(collect_metrics(daemon_, *state))}};
}

}  // namespace mdctrig::daemon
