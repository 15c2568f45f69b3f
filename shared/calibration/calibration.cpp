#include "mdctrig/calibration/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

/// Fewer events do not show how late the hits of tracks can be.
constexpr std::uint64_t fewest_timed_events = 100;
constexpr std::size_t most_times = 8 << 20;

}  // namespace

Calibration::Calibration(EventReader& reader, const Chamber& chamber, double significance, bool with_window)
    : chamber_(chamber), significance_(significance), with_window_(with_window) {
  std::vector<std::uint64_t> last_event(hits_.size());  // So that two hits on a wire count once.
  std::vector<std::pair<Wire, std::int32_t>> timed_hits;
  while (const auto frame = reader.next()) {
    const bool timed = frame->has(content::tdc) && timed_hits.size() < most_times;
    timed_events_ += timed ? frame->header.events : 0;
    for (std::size_t event = 0; event < frame->header.events; ++event) {
      ++events_;
      for (std::size_t i = frame->hit_begin[event]; i < frame->hit_begin[event + 1]; ++i) {
        const Wire wire = frame->wires[i];
        foreign_hits_ += chamber.has(wire) ? 0 : 1;
        hits_[wire] += last_event[wire] != events_ ? 1 : 0;
        last_event[wire] = events_;
        if (timed) timed_hits.emplace_back(wire, frame->tdc[i]);
      }
    }
  }
  if (events_ == 0) throw Error("there is no event to calibrate with");
  faulty_ = find_faulty_wires(chamber, hits_, significance);

  std::vector<std::int32_t> times;
  for (const auto& [wire, tdc] : timed_hits) {
    if (!std::ranges::binary_search(faulty_.noisy, wire)) times.push_back(tdc);
  }
  spectrum_ = TimeSpectrum(std::move(times));
  if (with_window && timed_events_ >= fewest_timed_events) window_ = find_time_window(spectrum_);
}

std::string Calibration::window_line() const {
  if (window_) return fmt::format("Time window: tdc from {} to {}.\n", window_->min, window_->max);
  if (!with_window_) return "";
  if (timed_events_ == 0) return "No time window: the events have no tdc.\n";
  if (timed_events_ < fewest_timed_events)
    return fmt::format("The sample is too small for a time window: it needs {} events.\n",
                       fewest_timed_events);
  return "No time window: the tdc spectrum has no clear peak with flat background on both sides.\n";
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
  return text + window_line();
}

Conditions Calibration::conditions() const {
  Conditions conditions{.noisy = faulty_.noisy, .dead = faulty_.dead};
  if (window_) {
    conditions.tdc_min = window_->min;
    conditions.tdc_max = window_->max;
  }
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
  return page;
}

}  // namespace mdctrig
