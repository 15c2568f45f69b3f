#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "mdctrig/evaluation/report.hpp"
#include "mdctrig/evaluation/track_report.hpp"

namespace mdctrig {
namespace {

using namespace text_table;

std::string track_table(std::string_view heading, std::span<const TrackFigures> figures) {
  std::vector<Row> rows{
      {std::string(heading), "tracks", "hit-on-track", "mean of tracks", "losing over 10%", "over half"}};
  for (const TrackFigures& row : figures) {
    if (row.tracks == 0) continue;
    rows.push_back({row.name, std::to_string(row.tracks), percent(row.hit_on_track_efficiency),
                    percent(row.mean_track_efficiency), percent(row.losing_over_a_tenth),
                    percent(row.losing_over_half)});
  }
  return table(rows);
}

std::string superlayer_table(const Evaluation& result) {
  std::vector<Row> rows{{"superlayer", "hits", "hit-on-track", "rejection", "output fraction"}};
  for (const HitFigures& row : result.by_superlayer) {
    rows.push_back({std::to_string(rows.size() - 1), std::to_string(row.hits), percent(row.signal_retention),
                    percent(row.background_rejection), percent(row.output_fraction)});
  }
  return table(rows);
}

std::string template_table(const Evaluation& result) {
  std::vector<Row> rows{{"template", "firings an event", "hits it alone keeps", "signal", "background"}};
  for (const TemplateFigures& row : result.by_template) {
    rows.push_back({std::to_string(rows.size() - 1), text(row.firings, 3), text(row.sole_hits, 3),
                    text(row.sole_signal, 3), text(row.sole_background, 3)});
  }
  return table(rows);
}

std::string cluster_table(const Evaluation& result) {
  std::vector<Row> rows{{"cluster size", "share of background hits"}};
  for (const auto& [low, high, share] : result.clusters) {
    const std::string ending = high == 0 ? " or more" : high == low ? "" : fmt::format(" to {}", high);
    rows.push_back({std::to_string(low) + ending, percent(share)});
  }
  return table(rows);
}

}  // namespace

std::string sample_lines(const Report& report) {
  const Evaluation& result = report.evaluation;
  std::string lines = fmt::format("{}: {} events, {} hits", report.library.chamber().describe(),
                                  result.events, result.total.hits);
  if (result.labelled_events == 0) {
    lines +=
        "\nThe file has no truth (no track column): retention, rejection and track figures are left out.";
  } else {
    lines +=
        fmt::format(", of which {} signal in {} tracks", result.total.signal_hits, result.all_tracks.tracks);
    if (result.labelled_events < result.events)
      lines += fmt::format("\nOnly {} events have truth: signal and background are of those.",
                           result.labelled_events);
    if (result.by_pt.empty()) lines += "\nNo track has a pt_mev: figures by pT are left out.";
  }
  if (!report.conditions.empty()) lines += "\nConditions: " + report.conditions;
  if (result.whole_events > 0)
    lines += fmt::format(
        "\n{} events went on whole (prescale, or a wire that the chamber lacks): that counts in the bytes "
        "alone.",
        result.whole_events);
  if (result.repeated_events > 0)
    lines +=
        fmt::format("\n{} events were seen to repeat an earlier background, and count with it in errors.",
                    result.repeated_events);
  return lines + "\n± is one standard error, from the scatter between events.\n";
}

std::vector<Row> headline_rows(std::span<const Report> reports) {
  std::vector<Row> rows{{"library"},
                        {"templates"},
                        {"hash"},
                        {"signal retention"},
                        {"background rejection"},
                        {"output fraction"},
                        {"tracks losing over 10%"},
                        {"tracks losing over half"},
                        {"segments an event"},
                        {"segments a crossing"},
                        {"bytes out for bytes in"}};
  for (const auto& [name, library, conditions, result, curve] : reports) {
    const Row column{name,
                     std::to_string(library.templates().size()),
                     fmt::format("{:016x}", library.hash()),
                     percent(result.total.signal_retention),
                     percent(result.total.background_rejection),
                     percent(result.total.output_fraction),
                     percent(result.all_tracks.losing_over_a_tenth),
                     percent(result.all_tracks.losing_over_half),
                     text(result.segments_per_event, 1),
                     text(result.segments_per_crossing, 3),
                     text(result.bytes_out_per_byte_in, 3)};
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].push_back(column[i]);
  }
  rows.append_range(tracking_headline_rows(reports));
  std::erase_if(rows, has_no_figure);
  return rows;
}

std::string report_text(std::span<const Report> reports) {
  std::string all = sample_lines(reports[0]) + table(headline_rows(reports));
  for (const auto& [name, library, conditions, result, curve] : reports) {
    if (reports.size() > 1) all += fmt::format("\n== {}\n", name);
    for (const Breakdown& breakdown : breakdowns) {
      if (!(result.*breakdown.rows).empty()) all += track_table(breakdown.heading, result.*breakdown.rows);
    }
    all += superlayer_table(result) + tracking_tables(result);
    if (result.menu) all += menu_table(*result.menu);
    if (!result.by_template.empty()) all += template_table(result);
  }
  return reports[0].evaluation.clusters.empty() ? all : all + cluster_table(reports[0].evaluation);
}

}  // namespace mdctrig
