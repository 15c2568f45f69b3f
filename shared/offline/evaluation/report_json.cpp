#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "mdctrig/evaluation/figure_json.hpp"
#include "mdctrig/evaluation/report.hpp"
#include "mdctrig/evaluation/track_report.hpp"

namespace mdctrig {
namespace {

using Json = nlohmann::ordered_json;

/// NaN and infinity are written as null.
using mdctrig::put;

void put(Json& object, const HitFigures& figures) {
  object["hits"] = figures.hits;
  object["signal_hits"] = figures.signal_hits;
  object["background_hits"] = figures.background_hits;
  put(object, "signal_retention", figures.signal_retention);
  put(object, "background_rejection", figures.background_rejection);
  put(object, "output_fraction", figures.output_fraction);
}

void put(Json& object, const TrackFigures& figures) {
  object["tracks"] = figures.tracks;
  put(object, "mean_track_efficiency", figures.mean_track_efficiency);
  put(object, "tracks_losing_over_a_tenth", figures.losing_over_a_tenth);
  put(object, "tracks_losing_over_half", figures.losing_over_half);
}

void put_breakdowns(Json& object, const Report& report) {
  const Evaluation& result = report.evaluation;
  for (const Breakdown& breakdown : breakdowns) {
    Json& rows = object[fmt::format("by_{}", breakdown.key)] = Json::array();
    for (const TrackFigures& figures : result.*breakdown.rows) {
      Json& row = rows.emplace_back();
      if (breakdown.unit.empty()) {
        row[std::string(breakdown.key)] = figures.name;
      } else {
        row[fmt::format("{}_min_{}", breakdown.key, breakdown.unit)] = figures.min;
        row[fmt::format("{}_max_{}", breakdown.key, breakdown.unit)] = figures.max;
      }
      row["hits"] = figures.hits;
      put(row, "hit_on_track_efficiency", figures.hit_on_track_efficiency);
      put(row, figures);
    }
  }
  for (const auto& [threshold, retention, rejection] : report.curve)
    object["by_threshold"].push_back(
        {{"threshold", threshold}, {"signal_retention", retention}, {"background_rejection", rejection}});
  for (std::size_t s = 0; s < result.by_superlayer.size(); ++s) {
    Json& row = object["by_superlayer"].emplace_back();
    row["superlayer"] = s;
    put(row, result.by_superlayer[s]);
  }
  for (std::size_t t = 0; t < result.by_template.size(); ++t) {
    Json& row = object["by_template"].emplace_back();
    row["template"] = t;
    put(row, "firings_per_event", result.by_template[t].firings);
    put(row, "sole_hits_per_event", result.by_template[t].sole_hits);
    put(row, "sole_signal_per_event", result.by_template[t].sole_signal);
    put(row, "sole_background_per_event", result.by_template[t].sole_background);
  }
  for (const ClusterFigures& figures : result.clusters) {
    Json& row = object["background_clusters"].emplace_back();
    row["size_min"] = figures.size_min;
    row["size_max"] = figures.size_max == 0 ? Json() : Json(figures.size_max);
    put(row, "share_of_hits", figures.share_of_hits);
  }
}

Json object_of(const Report& report) {
  const Evaluation& result = report.evaluation;
  Json object;
  object["library"] = report.name;
  object["library_hash"] = fmt::format("{:016x}", report.library.hash());
  object["templates"] = report.library.templates().size();
  object["chamber"] = report.library.chamber().name();
  object["conditions"] = report.conditions.empty() ? Json() : Json(report.conditions);
  object["events"] = result.events;
  object["labelled_events"] = result.labelled_events;
  object["whole_events"] = result.whole_events;
  object["repeated_events"] = result.repeated_events;
  put(object, result.total);
  put(object, result.all_tracks);
  put(object, "background_to_signal", result.background_to_signal);
  put(object, "segments_per_event", result.segments_per_event);
  put(object, "segments_per_crossing", result.segments_per_crossing);
  put(object, "bytes_out_per_byte_in", result.bytes_out_per_byte_in);
  put_breakdowns(object, report);
  if (result.menu) object["menu"] = menu_json(*result.menu);
  object["tracking"] = tracking_json(result);
  return object;
}

}  // namespace

std::string report_json(std::span<const Report> reports) {
  Json all = Json::array();
  for (const Report& report : reports) all.push_back(object_of(report));
  return (all.size() == 1 ? all[0] : all).dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace mdctrig
