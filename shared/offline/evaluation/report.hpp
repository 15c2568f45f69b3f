#pragma once

#include <span>
#include <string>

#include "mdctrig/evaluation/curve.hpp"

namespace mdctrig {

/// One library's result on a sample.
struct Report {
  std::string name;
  Library library;
  std::string conditions;  ///< A description of the conditions, or empty if there are none.
  Evaluation evaluation;
  std::vector<CurvePoint> curve;  ///< If it was measured.
};

/// A quantity by which tracks are grouped, and what the reports call it.
struct Breakdown {
  std::vector<TrackFigures> Evaluation::* rows;
  std::string_view quantity;
  std::string_view heading;
  std::string_view key;   ///< In JSON.
  std::string_view unit;  ///< In JSON; empty where the rows are kinds, not intervals.
};
inline constexpr std::array<Breakdown, 4> breakdowns{{
    {&Evaluation::by_pt, "pT", "pT, MeV/c", "pt", "mev"},
    {&Evaluation::by_theta, "polar angle", "polar angle, degrees", "theta", "deg"},
    {&Evaluation::by_origin, "radius of origin", "radius of origin, mm", "origin", "mm"},
    {&Evaluation::by_particle, "particle type", "particle", "particle", ""},
}};

/// Tables for people. Several libraries are first set side by side.
std::string report_text(std::span<const Report> reports);
/// One object, or an array of them for several libraries. A figure that the sample cannot give is null.
std::string report_json(std::span<const Report> reports);
/// A page of plots, whose axes the libraries share.
std::string report_html(std::span<const Report> reports, const std::string& sample_name);

/// The opening lines and the first table of the text report, which the HTML page repeats.
std::string sample_lines(const Report& report);
std::vector<std::vector<std::string>> headline_rows(std::span<const Report> reports);

}  // namespace mdctrig
