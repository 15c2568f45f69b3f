#include <fmt/format.h>

#include <algorithm>

#include "mdctrig/evaluation/report.hpp"
#include "mdctrig/evaluation/track_report.hpp"
#include "mdctrig/plot/page.hpp"

namespace mdctrig {
namespace {

using plot::Plot;
using plot::Series;
using plot::Style;

Plot curve_plot(std::span<const Report> reports) {
  Plot plot{
      .title = "Retention against rejection",
      .note = fmt::format(
          "A circle is a library's working point. A line is what other thresholds of its network give, on "
          "the first {} events or so; templates alone have no threshold.",
          curve_events),
      .x_label = "background rejection, %",
      .y_label = "signal retention, %"};
  for (int colour = 0; const Report& report : reports) {
    const HitFigures& total = report.evaluation.total;
    plot.series.push_back({report.name,
                           Style::ring,
                           colour,
                           {{100 * total.background_rejection.value, 100 * total.signal_retention.value,
                             100 * total.signal_retention.error}}});
    Series curve{report.name + ", other thresholds", Style::line, colour++};
    for (const auto& [threshold, retention, rejection] : report.curve)
      curve.points.push_back(
          {.x = 100 * rejection, .y = 100 * retention, .note = fmt::format("threshold {}", threshold)});
    if (!curve.points.empty()) plot.series.push_back(curve);
  }
  return plot;
}

/// A figure of tracks, and the words for its plot.
struct Plotted {
  Figure TrackFigures::* figure;
  std::string_view title;
  std::string_view meaning;
  std::string_view axis;
};
constexpr Plotted efficiency{&TrackFigures::hit_on_track_efficiency, "Efficiency",
                             "The share of the tracks' hits that is kept.", "hit-on-track efficiency, %"};
constexpr Plotted lost_tracks{&TrackFigures::losing_over_half, "Lost tracks",
                              "The share of the tracks that lose over half of their hits.",
                              "tracks losing over half, %"};

/// Plots one figure against a breakdown's quantity. All libraries saw the same tracks, so the first library
/// gives the labels of the intervals.
Plot track_plot(std::span<const Report> reports, const Breakdown& breakdown, const Plotted& plotted) {
  Plot plot{.title = fmt::format("{} against {}", plotted.title, breakdown.quantity),
            .note = fmt::format("{} Bars are one standard error.", plotted.meaning),
            .x_label = std::string(breakdown.heading),
            .y_label = std::string(plotted.axis)};
  for (int colour = 0; const Report& report : reports) {
    Series series{report.name, breakdown.unit.empty() ? Style::points : Style::line, colour};
    for (const TrackFigures& row : report.evaluation.*breakdown.rows) {
      if (row.tracks == 0) continue;
      if (colour == 0) plot.categories.push_back(row.name);
      const Figure& figure = row.*plotted.figure;
      series.points.push_back({static_cast<double>(series.points.size()), 100 * figure.value,
                               100 * figure.error, fmt::format("{} tracks", row.tracks)});
    }
    plot.series.push_back(series);
    ++colour;
  }
  return plot;
}

Plot volume_plot(std::span<const Report> reports) {
  Plot plot{.title = "Data volume",
            .note =
                "What each --forward sends on, with the file's measured columns and without truth or frame "
                "headers.",
            .x_label = "forwarded",
            .y_label = "bytes out for a byte in",
            .categories = {compared_forwards.begin(), compared_forwards.end()}};
  for (int colour = 0; const Report& report : reports) {
    Series series{report.name, Style::bars, colour++};
    for (const Figure& figure : report.evaluation.bytes_by_forward)
      series.points.push_back({static_cast<double>(series.points.size()), figure.value});
    plot.series.push_back(series);
  }
  return plot;
}

}  // namespace

std::string report_html(std::span<const Report> reports, const std::string& sample_name) {
  plot::Page page{.title = "Evaluation on " + sample_name,
                  .text = sample_lines(reports[0]),
                  .table = headline_rows(reports)};
  const Evaluation& first = reports[0].evaluation;
  if (first.total.signal_hits > 0 && first.total.background_hits > 0)
    page.plots.push_back(curve_plot(reports));
  page.plots.push_back(volume_plot(reports));
  for (const Breakdown& breakdown : breakdowns) {
    if ((first.*breakdown.rows).empty()) continue;
    page.plots.push_back(track_plot(reports, breakdown, efficiency));
    if (breakdown.rows == &Evaluation::by_origin)
      page.plots.push_back(track_plot(reports, breakdown, lost_tracks));
  }
  page.plots.append_range(tracking_plots(reports));
  return to_html(page);
}

}  // namespace mdctrig
