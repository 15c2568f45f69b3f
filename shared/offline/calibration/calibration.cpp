#include "mdctrig/calibration/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "mdctrig/event/seen_events.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

/// Fewer events do not show how late the hits of tracks can be.
constexpr std::uint64_t fewest_timed_events = 100;
constexpr std::size_t most_times = 4 << 20;
/// The drift relation is learned from the first events, up to this many hits.
constexpr std::size_t most_drift_hits = 4 << 20;

std::vector<Wire> without(const std::vector<Wire>& wires, const std::vector<Wire>& others) {
  std::vector<Wire> rest;
  std::ranges::set_difference(wires, others, std::back_inserter(rest));
  return rest;
}

}  // namespace

Calibration::Calibration(EventReader& reader, const Chamber& chamber, double significance, bool with_window,
                         const std::optional<DriftSettings>& drift)
    : chamber_(chamber), significance_(significance), with_window_(with_window) {
  std::vector<std::uint64_t> last_event(hits_.size());  // So that two hits on a wire count once.
  std::vector<TimedHit> timed_hits;
  std::uint64_t times = 0;
  std::uint64_t one_in = 1;
  std::vector<TimedHits> drift_events;
  std::size_t drift_hits = 0;
  SeenEvents seen;
  while (const auto frame = reader.next()) {
    const bool timed = frame->has(content::tdc);
    for (std::size_t event = 0; event < frame->header.events; ++event) {
      if (!seen.add_under_any_name(*frame, event)) {
        ++repeated_events_;
        continue;
      }
      ++events_;
      // A long sample is thinned evenly, so that its last runs have their say in the window.
      if (timed_hits.size() >= most_times) {
        timed_hits = std::ranges::to<std::vector>(timed_hits | std::views::stride(2));
        one_in *= 2;
      }
      timed_events_ += timed ? 1 : 0;
      if (drift && timed && drift_hits < most_drift_hits) {
        const std::span wires = frame->wires_of(event);
        drift_events.push_back(
            {{std::from_range, wires},
             {std::from_range, frame->tdc.subspan(frame->hit_begin[event], wires.size())}});
        drift_hits += wires.size() + 1;
      }
      for (std::size_t i = frame->hit_begin[event]; i < frame->hit_begin[event + 1]; ++i) {
        const Wire wire = frame->wires[i];
        foreign_hits_ += chamber.has(wire) ? 0 : 1;
        hits_[wire] += last_event[wire] != events_ ? 1 : 0;
        last_event[wire] = events_;
        if (timed && chamber.has(wire) && (times++ & (one_in - 1)) == 0)
          timed_hits.emplace_back(wire, frame->tdc[i], frame->header.run);
      }
    }
  }
  if (events_ == 0) throw Error("there is no event to calibrate with");
  faulty_ = find_faulty_wires(chamber, hits_, significance);
  study_times(std::move(timed_hits));
  if (!drift_events.empty()) study_drift(*drift, std::move(drift_events));
}

void Calibration::study_drift(const DriftSettings& settings, std::vector<TimedHits> events) {
  for (TimedHits& event : events) {
    TimedHits usable;
    for (const auto [wire, tdc] : std::views::zip(event.wires, event.tdc)) {
      if (!chamber_.has(wire) || std::ranges::binary_search(faulty_.noisy, wire) ||
          std::ranges::contains(markers_, tdc))
        continue;
      usable.wires.push_back(wire);
      usable.tdc.push_back(tdc);
    }
    event = std::move(usable);
  }
  about_times_ += drift_.emplace(chamber_, settings, events).summary();
}

void Calibration::study_times(std::vector<TimedHit> hits) {
  std::erase_if(hits,
                [&](const TimedHit& hit) { return std::ranges::binary_search(faulty_.noisy, hit.wire); });
  auto times = std::ranges::to<std::vector>(hits | std::views::transform(&TimedHit::tdc));
  for (std::vector<std::int32_t> found; markers_.size() < 8 && !(found = find_markers(times)).empty();) {
    for (const std::int32_t marker : found) {
      about_times_ += fmt::format(
          "A tdc of {} seems to stand for no time, and is left out. A window drops such hits.\n", marker);
      std::erase(times, marker);
    }
    markers_.append_range(found);
  }
  spectrum_ = TimeSpectrum(std::move(times));
  if (!with_window_) return;

  std::string why_none;
  if (timed_events_ == 0)
    why_none = "the events have no tdc";
  else if (timed_events_ < fewest_timed_events)
    why_none =
        fmt::format("the sample is too small for a time window, which needs {} events", fewest_timed_events);
  else if (window_ = find_time_window(spectrum_); !window_)
    why_none = "the tdc spectrum has no clear peak with flat background on both sides";
  else
    why_none = cover_every_part(hits);
  refutes_any_window_ = window_ && !why_none.empty();
  if (refutes_any_window_) window_.reset();
  about_times_ += window_ ? fmt::format("Time window: tdc from {} to {}.\n", window_->min, window_->max)
                          : fmt::format("No time window: {}.\n", why_none);
}

std::string Calibration::cover_every_part(std::span<const TimedHit> hits) {
  std::int64_t earliest = 0;
  std::int64_t latest = 0;
  const std::array<std::pair<const char*, std::function<std::int64_t(const TimedHit&)>>, 3> divisions{
      {{"run", &TimedHit::run},
       {"superlayer", [&](const TimedHit& hit) { return chamber_.layers()[layer_of(hit.wire)].superlayer; }},
       {"layer", [](const TimedHit& hit) { return layer_of(hit.wire); }}}};
  for (const auto& [noun, part_of] : divisions) {
    std::map<std::int64_t, std::vector<std::int32_t>> parts;
    for (const TimedHit& hit : hits) parts[part_of(hit)].push_back(hit.tdc);
    for (auto& [part, times] : parts) {
      const std::size_t untimed =
          std::erase_if(times, [&](std::int32_t time) { return std::ranges::contains(markers_, time); });
      if (untimed > std::max<std::size_t>(times.size(), 20))
        return fmt::format("most hits of {} {} have no time", noun, part);
      std::ranges::sort(times);
      const std::int64_t shift = shift_of_peak(times, *window_);
      if (2 * std::abs(shift) > window_->core_width)
        return fmt::format(
            "{} {} has its peak {} counts {} than the sample as a whole; give all the same zero of time",
            noun, part, std::abs(shift), shift > 0 ? "higher" : "lower");
      earliest = std::min(earliest, shift);
      latest = std::max(latest, shift);
    }
  }
  window_->cover(earliest);
  window_->cover(latest);
  return {};
}

std::string Calibration::summary() const {
  std::string text =
      fmt::format("{}: {} events\n{} noisy and {} dead wires, at {} standard deviations.\n",
                  chamber_.describe(), events_, faulty_.noisy.size(), faulty_.dead.size(), significance_);
  if (const std::size_t layers = faulty_.starved_layers.size(); faulty_.shortfall > 0) {
    const double needed = 100 * std::ceil(faulty_.shortfall * static_cast<double>(events_) / 100);
    text += fmt::format(
        "The sample is too small to find dead wires, and all but the noisiest, in {} layers: it needs about "
        "{:.0f} events.\n",
        layers, needed);
  } else if (layers > 0) {
    text += fmt::format(
        "{} layers, from layer {}, have no hit and nothing to be held against: they are not marked.\n",
        layers, faulty_.starved_layers[0]);
  }
  if (foreign_hits_ > 0) text += fmt::format("{} hits are on wires that the chamber lacks.\n", foreign_hits_);
  if (repeated_events_ > 0)
    text += fmt::format("{} more events repeat those, and are left out.\n", repeated_events_);
  return text + about_times_;
}

Conditions Calibration::update(const Conditions& before) const {
  const auto merged = [&](const std::vector<Wire>& known, const std::vector<Wire>& found,
                          const std::vector<Wire>& opposite) {
    const std::vector<Wire> unrefuted = without(without(known, faulty_.healthy), opposite);
    std::vector<Wire> wires;
    std::ranges::set_union(unrefuted, found, std::back_inserter(wires));
    return wires;
  };
  Conditions conditions = before;
  conditions.noisy = merged(before.noisy, faulty_.noisy, faulty_.dead);
  conditions.dead = merged(before.dead, faulty_.dead, faulty_.noisy);
  if (refutes_any_window_) conditions.remove_time_window();
  if (window_) {
    conditions.tdc_min = window_->min;
    conditions.tdc_max = window_->max;
  }
  if (drift_ && drift_->better_relation()) conditions.drift = drift_->better_relation();
  return conditions;
}

plot::Plot Calibration::occupancy_plot() const {
  using plot::Style;
  plot::Series healthy{"other wires", Style::dots, 0};
  plot::Series noisy{"noisy", Style::points, 1};
  plot::Series dead{"dead", Style::points, 6};
  for (int layer = 0; layer < std::ssize(chamber_.layers()); ++layer) {
    const int wires = chamber_.layers()[layer].wires;
    for (int number = 0; number < wires; ++number) {
      const Wire wire = make_wire(layer, number);
      plot::Series& series = std::ranges::binary_search(faulty_.noisy, wire)  ? noisy
                             : std::ranges::binary_search(faulty_.dead, wire) ? dead
                                                                              : healthy;
      series.points.push_back({.x = layer + static_cast<double>(number) / wires,
                               .y = 100.0 * static_cast<double>(hits_[wire]) / static_cast<double>(events_),
                               .note = fmt::format("layer {}, wire {}", layer, number)});
    }
  }
  return {.title = "Wire occupancy",
          .note = "A point a wire, in order of azimuth within each layer.",
          .x_label = "layer",
          .y_label = "events with a hit, %",
          .wide = true,
          .series = {noisy, dead, healthy}};
}

plot::Plot Calibration::spectrum_plot() const {
  plot::Plot plot{
      .title = "tdc spectrum",
      .note = fmt::format("Of {} events, without noisy wires and the outermost 0.1% of hits on each side.",
                          timed_events_),
      .x_label = "tdc",
      .y_label = fmt::format("hits in {} counts", spectrum_.width),
      .wide = true};
  plot::Series all{"all hits", plot::Style::steps, 0};
  for (std::ptrdiff_t bin = 0; bin < std::ssize(spectrum_.counts); ++bin)
    all.points.push_back(
        {static_cast<double>(spectrum_.edge(bin) + spectrum_.edge(bin + 1)) / 2, spectrum_.counts[bin]});
  plot.series.push_back(all);
  if (window_) {
    const double top = 1.05 * std::ranges::max(spectrum_.counts);
    const auto [min, max] = std::pair<double, double>(window_->min, window_->max);
    plot.series.push_back({"window", plot::Style::line, 1, {{min, 0}, {min, top}, {max, top}, {max, 0}}});
  }
  return plot;
}

plot::Page Calibration::to_page(const std::string& sample_name) const {
  plot::Page page{.title = "Calibration from " + sample_name, .text = summary(), .plots = {occupancy_plot()}};
  if (!spectrum_.counts.empty()) page.plots.push_back(spectrum_plot());
  if (drift_) page.plots.append_range(drift_->plots());
  return page;
}

std::string describe_changes(const Conditions& before, const Conditions& after) {
  std::string text;
  for (const auto& [name, wires] :
       {std::pair("noisy", &Conditions::noisy), std::pair("dead", &Conditions::dead)}) {
    const std::size_t removed = without(before.*wires, after.*wires).size();
    text += fmt::format("  {} wires: {} kept, {} added, {} removed\n", name, (before.*wires).size() - removed,
                        without(after.*wires, before.*wires).size(), removed);
  }
  if (after.has_time_window()) {
    const bool same = before.tdc_min == after.tdc_min && before.tdc_max == after.tdc_max;
    text += fmt::format("  time window: {}\n", same                       ? "kept"
                                               : before.has_time_window() ? "replaced"
                                                                          : "added");
  } else if (before.has_time_window()) {
    text += "  time window: removed\n";
  }
  const auto describe = [&](std::string_view name, const auto& old, const auto& now) {
    if (now) text += fmt::format("  {}: {}\n", name, old == now ? "kept" : old ? "replaced" : "added");
  };
  describe("field", before.field_tesla, after.field_tesla);
  describe("drift relation", before.drift, after.drift);
  return text + (after.prescale != 0 ? "  prescale: kept\n" : "");
}

}  // namespace mdctrig
