#include <cmath>
#include <nlohmann/json.hpp>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"
#include "status.hpp"

namespace mdctrig::cli {
namespace {

using nlohmann::json;
using Lines = std::vector<std::string>;

std::string grouped(double number) {
  std::string digits = fmt::format("{:.0f}", number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(double number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string duration_text(double seconds) {
  const auto whole = static_cast<long>(seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  return whole < 7200 ? fmt::format("{} min", whole / 60)
                      : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

/// A daemon's metrics at the end of a stretch of time, and how they changed during it.
class Interval {
 public:
  /// If `earlier` is null, the interval begins at the daemon's start.
  Interval(const json* earlier, const json& later) : earlier_(earlier), later_(later) {}

  double seconds() const {
    return later_.at("uptime").get<double>() - (earlier_ ? earlier_->at("uptime").get<double>() : 0);
  }
  /// A daemon of an earlier release lacks some metrics.
  bool has(const std::string& name) const { return later_.at("metrics").contains(name); }
  double value(const std::string& name) const { return later_.at("metrics").at(name); }
  double change(const std::string& name) const {
    return value(name) - (earlier_ ? earlier_->at("metrics").value(name, value(name)) : 0);
  }
  double rate(const std::string& name) const { return change(name) / seconds(); }
  /// NaN if `whole` did not change.
  double ratio(const std::string& part, const std::string& whole) const {
    return change(part) / change(whole);
  }

  /// The last part of each name that starts with `family`/.
  Lines labels(const std::string& family) const {
    Lines found;
    for (const auto& sample : later_.at("metrics").items()) {
      if (sample.key().starts_with(family + "/")) found.push_back(sample.key().substr(family.size() + 1));
    }
    return found;
  }

  /// A quantile of the latency, given as the bound of the histogram bucket that holds it.
  std::string latency_quantile(double share) const {
    const json& buckets = later_.at("metrics").at("latency_seconds");
    const auto count = [&](std::size_t index) {
      return buckets.at(index).at(1).get<double>() -
             (earlier_ ? earlier_->at("metrics").at("latency_seconds").at(index).at(1).get<double>() : 0);
    };
    const std::size_t unbounded = buckets.size() - 1;
    std::size_t index = 0;
    while (index + 1 < unbounded && count(index) < share * count(unbounded)) ++index;
    return fmt::format("{} {:g} ms", count(index) < share * count(unbounded) ? "over" : "within",
                       1e3 * buckets.at(index).at(0).get<double>());
  }

 private:
  const json* earlier_;
  const json& later_;
};

/// What is wrong now. The thresholds are those of the alerts.
Lines present_trouble(const json& daemon, const Interval& recent) {
  Lines lines;
  const auto add_if = [&](bool wrong, std::string text) {
    if (wrong) lines.push_back(std::move(text));
  };
  const std::string reload_failure = daemon.at("reload_failure");
  const std::string store_failure = daemon.at("store_failure");
  const bool has_consumer = recent.value("link_peers/output") != 0;
  const double kept = recent.ratio("kept_hits_total", "hits_total");
  const double slowed = std::min(recent.rate("backpressure_seconds_total"), 1.0);
  const double late = recent.ratio("late_events_total", "events_total");
  const double waiting = recent.value("pending_events") - recent.change("link_events_total/input");

  add_if(!reload_failure.empty(), "RELOAD FAILED, and the old files stay in use: " + reload_failure);
  add_if(!store_failure.empty(), "the files in use could not be stored: " + store_failure);
  add_if(!has_consumer, "no consumer is connected");
  add_if(waiting > 0 && recent.change("link_events_total/output") == 0,
         fmt::format("stalled: it holds {} and delivers none",
                     counted(recent.value("pending_events"), "event")));
  add_if(slowed > 0.1, fmt::format("back-pressure: producers are slowed {:.0f}% of the time", 100 * slowed));
  add_if(late > 0.01,
         fmt::format("{:.0f}% of events take over 5 ms more than the batch deadline", 100 * late));
  add_if(recent.ratio("out_of_range_events_total", "range_checked_events_total") > 0.5,
         "tdc or adc is far from what the library was trained on: check unit and zero");
  add_if(kept < 0.01, "under 1% of hits are kept: check the time window and the library");
  add_if(kept > 0.8, "over 80% of hits are kept: check the occupancy");
  for (const std::string& superlayer : recent.labels("occupancy_hits_total")) {
    add_if(recent.change("occupancy_hits_total/" + superlayer) == 0 &&
               recent.change("occupancy_wires_total/" + superlayer) > 1e5,
           "the input has no hits in superlayer " + superlayer);
  }
  return lines;
}

/// The signs that tracks are being lost. The watch's thresholds are those of the alerts.
void add_lost_tracks(const Interval& recent, Lines& lines) {
  if (!recent.has("watch_on")) return;
  for (const std::string& superlayer : recent.labels("watch_retention_ratio")) {
    const double retention = recent.value("watch_retention_ratio/" + superlayer);
    const bool is_all = superlayer == "all";
    if (retention + 3 * recent.value("watch_retention_error_ratio/" + superlayer) >= (is_all ? 0.97 : 0.85))
      continue;
    const std::string text = fmt::format("LOSING TRACKS: the retention{} is {:.1f}%",
                                         is_all ? "" : " in superlayer " + superlayer, 100 * retention);
    lines.insert(is_all ? lines.begin() : lines.end(), text);
  }
  // A count has collapsed if it is under half of what the events before the interval lead to expect.
  const double events = recent.change("events_total");
  const auto has_collapsed = [&](double now, double total) {
    const double earlier_events = recent.value("events_total") - events;
    const double expected = earlier_events > 0 ? events * (total - now) / earlier_events : 0;
    return expected >= 50 && now < expected / 2;
  };
  if (has_collapsed(events - recent.change("rejected_events_total"),
                    recent.value("events_total") - recent.value("rejected_events_total")))
    lines.emplace_back("the share of events accepted has fallen by over half: check the menu and the field");
  else if (recent.value("events_total") >= 10'000 &&
           recent.value("rejected_events_total") == recent.value("events_total"))
    lines.emplace_back("no event has been accepted: check the menu and the field");
  if (has_collapsed(recent.change("tracks_total"), recent.value("tracks_total")))
    lines.emplace_back(
        "the number of tracks an event has fallen by over half: check the beam and the conditions");
}

/// Describes each fault counter that is not 0: in `now` if it rose during the interval, and otherwise in
/// `earlier`.
void add_counted_trouble(const Interval& recent, Lines& now, Lines& earlier) {
  const auto add = [&](const std::string& name, std::string_view noun, std::string_view what) {
    if (recent.value(name) == 0) return;
    (recent.change(name) != 0 ? now : earlier)
        .push_back(fmt::format("{} {}", counted(recent.value(name), noun), what));
  };
  for (const std::string& reason : recent.labels("rejected_frames_total"))
    add("rejected_frames_total/" + reason, "frame", "rejected: " + reason);
  add("missing_frames_total", "frame", "missing from the plain input");
  add("unjudged_events_total/unknown_wire", "event", "not judged: the chamber lacks a wire");
  add("unjudged_events_total/missing_column", "event", "not judged: the library needs another column");
  add("untimed_events_total", "event", "without tdc: the time window does not apply");
  for (const std::string link : {"input", "output"}) {
    add("link_lost_peers_total/" + link, "peer", "lost on the " + link);
    add("link_refused_peers_total/" + link, "connection", "refused on the " + link);
  }
  add("dropped_log_lines_total", "line", "dropped from the log, which was not being read");
}

class Screen {
 public:
  void add(std::string_view heading, const Lines& lines) {
    for (const std::string& line : lines) {
      text += fmt::format("  {:12}{}\n", heading, printable(line));
      heading = "";
    }
  }
  template <class... Args>
  void row(std::string_view heading, fmt::format_string<Args...> format, Args&&... args) {
    add(heading, {fmt::format(format, std::forward<Args>(args)...)});
  }

  std::string text;
};

void add_traffic(Screen& screen, const json& daemon, const Interval& recent) {
  screen.row("events", "{} a second; {} since the start", grouped(recent.rate("events_total")),
             grouped(recent.value("events_total")));
  screen.row("data", "{:.1f} MB/s in, {:.1f} MB/s out", recent.rate("link_bytes_total/input") / 1e6,
             recent.rate("link_bytes_total/output") / 1e6);
  const bool idle = recent.change("events_total") == 0;
  const Interval shown = idle ? Interval(nullptr, daemon) : recent;
  const std::string_view when = idle ? " (since the start)" : "";
  if (shown.change("hits_total") == 0) {
    screen.row("kept", "no hits");
  } else {
    screen.row("kept", "{:.1f}% of {:.0f} hits an event, in {:.1f} segments{}",
               100 * shown.ratio("kept_hits_total", "hits_total"), shown.ratio("hits_total", "events_total"),
               shown.ratio("segments_total", "events_total"), when);
  }
  if (shown.has("tracks_total") && shown.change("tracks_total") > 0) {
    screen.row("tracks", "{:.2f} an event, {:.0f}% of them fitted with drift times{}",
               shown.ratio("tracks_total", "events_total"),
               100 * shown.ratio("timed_tracks_total", "tracks_total"), when);
  }
  if (shown.change("events_total") == 0) {
    screen.row("latency", "no events");
  } else {
    screen.row("latency", "half {}, 99% {}{}", shown.latency_quantile(0.5), shown.latency_quantile(0.99),
               when);
  }
  screen.row("load", "{:.2f} of {} busy; {} held of {}; {:.0f} MB", recent.rate("filter_cpu_seconds_total"),
             counted(daemon.at("threads"), "thread"), counted(recent.value("pending_events"), "event"),
             grouped(recent.value("budget_events")), recent.value("resident_memory_bytes") / 1e6);
  screen.row("peers", "{}, {}, {}", counted(recent.value("link_peers/input"), "producer"),
             counted(recent.value("link_peers/output"), "consumer"),
             counted(recent.value("tap_readers"), "tap reader"));
}

void add_menu(Screen& screen, const json& daemon, const Interval& recent) {
  const Lines names = daemon.value("lines", Lines());
  if (names.empty()) return;
  Lines lines{fmt::format("{} events accepted and {} rejected since the start",
                          grouped(recent.value("events_total") - recent.value("rejected_events_total")),
                          grouped(recent.value("rejected_events_total")))};
  for (const std::string& name : names)
    lines.push_back(fmt::format("{}: holds for {} a second, accepts {}", name,
                                grouped(recent.rate("line_held_events_total/" + name)),
                                grouped(recent.rate("line_accepted_events_total/" + name))));
  screen.add("menu", lines);
}

void add_watch(Screen& screen, const json& daemon, const Interval& recent) {
  if (!recent.has("watch_on")) return;
  const std::string tracks = counted(recent.value("watch_tracks"), "long track");
  if (recent.value("watch_on") == 0)
    screen.row("watch", "off: {}", daemon.at("why_unwatched").get<std::string>());
  else if (!recent.has("watch_retention_ratio/all"))
    screen.row("watch", "too few tracks to measure the retention: {}", tracks);
  else
    screen.row("watch", "retention {:.1f} ± {:.1f}%, from {}",
               100 * recent.value("watch_retention_ratio/all"),
               100 * recent.value("watch_retention_error_ratio/all"), tracks);
}

}  // namespace

std::string describe_status(const link::HostAndPort& address, const std::string& earlier,
                            const std::string& later) try {
  const json before = json::parse(earlier);
  const json daemon = json::parse(later);
  const bool restarted =
      before.at("metrics").at("start_time_seconds") != daemon.at("metrics").at("start_time_seconds");
  const Interval recent(restarted ? nullptr : &before, daemon);
  const auto text = [&](const char* key) { return daemon.at(key).get<std::string>(); };

  Screen screen{fmt::format("mdctrigd {} at {}: {}, started {} ago\n\n", printable(text("version")),
                            address.text(), daemon.at("draining").get<bool>() ? "stopping" : "running",
                            duration_text(daemon.at("uptime")))};
  Lines trouble = present_trouble(daemon, recent);
  add_lost_tracks(recent, trouble);
  Lines past_trouble;
  add_counted_trouble(recent, trouble, past_trouble);
  screen.add("trouble", trouble.empty() ? Lines{"none"} : trouble);
  add_traffic(screen, daemon, recent);
  add_watch(screen, daemon, recent);
  add_menu(screen, daemon, recent);
  screen.row("backend", "{} ({})", text("backend"), text("hardware"));
  screen.row("library", "{}; for {}", text("library"), text("chamber"));
  screen.row("conditions", "{}", text("conditions"));
  screen.row("decision", "{}, loaded {} ago", text("decision"), duration_text(daemon.at("decision_age")));
  screen.add("earlier", past_trouble);
  Lines warnings;
  for (const json& line : daemon.at("warnings"))
    warnings.push_back(
        fmt::format("{} ago: {}", duration_text(line.at("age")), line.at("text").get<std::string>()));
  screen.add("warnings", warnings);
  return screen.text;
} catch (const json::exception&) {
  throw Error("{} does not answer as a daemon of this release does", address.text());
}

}  // namespace mdctrig::cli
