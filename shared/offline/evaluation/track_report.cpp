#include "mdctrig/evaluation/track_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include <ranges>
#include "mdctrig/evaluation/figure_json.hpp"

namespace mdctrig {
namespace {

/// In the order of `breakdowns`.
constexpr std::array tracking_breakdowns{&TrackingFigures::by_pt, &TrackingFigures::by_theta,
                                         &TrackingFigures::by_origin};

std::string label_of(const TrackQualityInterval& interval) {
  return std::isinf(interval.max) ? fmt::format("from {}", interval.min)
                                  : fmt::format("{} to {}", interval.min, interval.max);
}

std::string resolution_cell(double resolution) {
  return text_table::text({resolution}, resolution < 10 ? 2 : 0);
}

void put_quality(nlohmann::ordered_json& object, const TrackQuality& quality) {
  object["findable"] = quality.findable;
  object["tracks"] = quality.tracks;
  put(object, "efficiency", quality.efficiency);
  put(object, "fakes", quality.fakes);
  put(object, "clones", quality.clones);
  for (const auto [quantity, resolution] : std::views::zip(fitted_quantities, quality.resolutions))
    object["resolution"][std::string(quantity.key)] = resolution;
}

/// One line of a plot: what it shows of each interval.
struct Line {
  std::string name;
  std::function<Figure(const TrackQuality&)> figure;
};

Line share_line(std::string name, Figure TrackQuality::* share) {
  return {std::move(name), [share](const TrackQuality& quality) {
            return Figure{100 * (quality.*share).value, 100 * (quality.*share).error};
          }};
}

Line resolution_line(std::size_t quantity) {
  return {std::string(fitted_quantities[quantity].name),
          [quantity](const TrackQuality& quality) { return Figure{quality.resolutions[quantity]}; }};
}

/// Completes `plot` with each library's lines against one breakdown. The libraries saw the same particles, so
/// the first library says which intervals have any.
plot::Plot with_lines(plot::Plot plot, std::span<const Report> reports, std::size_t breakdown,
                      const std::vector<Line>& lines) {
  plot.title += fmt::format(" against {}", breakdowns[breakdown].quantity);
  plot.x_label = breakdowns[breakdown].heading;
  const auto intervals_in = [&](const Report& report) -> const auto& {
    return *report.evaluation.tracking.*tracking_breakdowns[breakdown];
  };
  for (const TrackQualityInterval& interval : intervals_in(reports[0]))
    if (interval.quality.findable > 0) plot.categories.push_back(label_of(interval));
  for (int colour = 0; const Report& report : reports) {
    if (!report.evaluation.tracking) continue;
    for (const Line& line : lines) {
      plot::Series series{reports.size() > 1 ? fmt::format("{}: {}", report.name, line.name) : line.name,
                          plot::Style::line, colour++};
      for (double x = 0; const auto& [interval, in_first] :
                         std::views::zip(intervals_in(report), intervals_in(reports[0]))) {
        if (in_first.quality.findable == 0) continue;
        if (const auto [value, error] = line.figure(interval.quality); !std::isnan(value))
          series.points.push_back(
              {x, value, error, fmt::format("{} findable particles", interval.quality.findable)});
        ++x;
      }
      if (!series.points.empty()) plot.series.push_back(series);
    }
  }
  return plot;
}

}  // namespace

std::vector<text_table::Row> tracking_headline_rows(std::span<const Report> reports) {
  using namespace text_table;
  std::vector<Row> rows;
  const auto add = [&](const std::string& name,
                       const std::function<std::string(const TrackingFigures&)>& cell) {
    rows.push_back({name});
    for (const Report& report : reports)
      rows.back().push_back(report.evaluation.tracking.transform(cell).value_or("-"));
  };
  add("found tracks an event", [](const auto& figures) { return text(figures.tracks_per_event, 2); });
  add("  fitted with drift times", [](const auto& figures) { return percent(figures.timed); });
  add("  fakes", [](const auto& figures) { return percent(figures.all.fakes); });
  add("  clones", [](const auto& figures) { return percent(figures.all.clones); });
  add("findable particles found", [](const auto& figures) { return percent(figures.all.efficiency); });
  add("  prompt, from 120 MeV/c", [](const auto& figures) { return percent(figures.prompt_efficiency); });
  add("  displaced, from 120 MeV/c",
      [](const auto& figures) { return percent(figures.displaced_efficiency); });
  add("signal hits on a found track",
      [](const auto& figures) { return percent(figures.signal_hits_on_tracks); });
  for (const auto [i, quantity] : std::views::enumerate(fitted_quantities))
    add(fmt::format("{} resolution, {}", quantity.name, quantity.unit),
        [i](const auto& figures) { return resolution_cell(figures.all.resolutions[i]); });
  add("events past the tracker's limits", [](const auto& figures) {
    return figures.events_past_limit > 0 ? std::to_string(figures.events_past_limit) : "-";
  });
  return rows;
}

std::string tracking_tables(const Evaluation& result) {
  using namespace text_table;
  std::string tables;
  if (!result.tracking) return tables;
  for (const auto [breakdown, intervals] : std::views::zip(breakdowns, tracking_breakdowns)) {
    std::vector<Row> rows{{std::string(breakdown.heading), "findable", "found", "fakes", "clones"}};
    for (const FittedQuantity& quantity : fitted_quantities)
      rows[0].push_back(fmt::format("{}, {}", quantity.name, quantity.unit));
    for (const TrackQualityInterval& interval : *result.tracking.*intervals) {
      const TrackQuality& quality = interval.quality;
      if (quality.findable + quality.tracks == 0) continue;
      rows.push_back({label_of(interval), std::to_string(quality.findable), percent(quality.efficiency),
                      percent(quality.fakes), percent(quality.clones)});
      rows.back().append_range(quality.resolutions | std::views::transform(resolution_cell));
    }
    if (rows.size() > 1) tables += table(rows);
  }
  return tables;
}

nlohmann::ordered_json tracking_json(const Evaluation& result) {
  nlohmann::ordered_json object;
  if (!result.tracking) return object;
  const TrackingFigures& figures = *result.tracking;
  put_quality(object, figures.all);
  put(object, "prompt_efficiency", figures.prompt_efficiency);
  put(object, "displaced_efficiency", figures.displaced_efficiency);
  put(object, "signal_hits_on_tracks", figures.signal_hits_on_tracks);
  put(object, "tracks_per_event", figures.tracks_per_event);
  put(object, "timed", figures.timed);
  object["events_past_limit"] = figures.events_past_limit;
  for (const auto [breakdown, intervals] : std::views::zip(breakdowns, tracking_breakdowns)) {
    auto& rows = object[fmt::format("by_{}", breakdown.key)] = nlohmann::ordered_json::array();
    for (const auto& [min, max, quality] : figures.*intervals) {
      auto& row = rows.emplace_back();
      row[fmt::format("{}_min_{}", breakdown.key, breakdown.unit)] = min;
      row[fmt::format("{}_max_{}", breakdown.key, breakdown.unit)] = max;
      put_quality(row, quality);
    }
  }
  return object;
}

std::vector<plot::Plot> tracking_plots(std::span<const Report> reports) {
  const std::string resolution_note = "The 68th percentile of the absolute error of found tracks.";
  const std::vector<std::pair<plot::Plot, std::vector<Line>>> kinds{
      {{.title = "Track finding",
        .note = "The share of the findable particles that are found. Bars are one standard error.",
        .y_label = "found, %"},
       {share_line("found", &TrackQuality::efficiency)}},
      {{.title = "Fakes and clones",
        .note = "A clone counts by its particle, and a fake by its own fit.",
        .y_label = "share of the tracks, %"},
       {share_line("fakes", &TrackQuality::fakes), share_line("clones", &TrackQuality::clones)}},
      {{.title = "Resolution of pT", .note = resolution_note, .y_label = "resolution, %"},
       {resolution_line(0)}},
      {{.title = "Resolution of the polar angle", .note = resolution_note, .y_label = "resolution, mrad"},
       {resolution_line(1)}},
      {{.title = "Resolution of d0 and z0",
        .note = resolution_note + " Only particles from the collision point count.",
        .y_label = "resolution, mm"},
       {resolution_line(2), resolution_line(3)}}};
  std::vector<plot::Plot> plots;
  if (!reports[0].evaluation.tracking) return plots;
  for (const auto& [plot, lines] : kinds)
    for (std::size_t breakdown = 0; breakdown < tracking_breakdowns.size(); ++breakdown)
      plots.push_back(with_lines(plot, reports, breakdown, lines));
  // A single point is already in the tables.
  std::erase_if(
      plots, [](const plot::Plot& plot) { return plot.series.empty() || plot.series[0].points.size() < 2; });
  return plots;
}

}  // namespace mdctrig
