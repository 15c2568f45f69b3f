#include "mdctrig/chain/drift_rows.hpp"

#include <charconv>
#include <cmath>
#include <ranges>

#include "mdctrig/io/error.hpp"

namespace mdctrig::condition_rows {
namespace {

constexpr std::size_t most_points = 1000;
constexpr double longest_ns = 1e9;
constexpr double longest_mm = 500;

/// The row's value, whose magnitude must be from `least` to `most`.
double value_within(const TableRow& row, double least, double most) {
  const double number = row.real(value);
  if (std::abs(number) < least || std::abs(number) > most)
    row.fail(value, fmt::format("is outside {} to {} in size", least, most));
  return number;
}

std::optional<DriftPoint> parse_point(std::string_view text) {
  DriftPoint point{};
  const auto [colon, time_fault] = std::from_chars(text.begin(), text.end(), point.ns);
  if (time_fault != std::errc() || colon == text.end() || *colon != ':') return std::nullopt;
  const auto [end, distance_fault] = std::from_chars(colon + 1, text.end(), point.mm);
  return distance_fault == std::errc() && end == text.end() ? std::optional(point) : std::nullopt;
}

std::vector<DriftPoint> parse_curve(const TableRow& row) {
  std::vector<DriftPoint> curve;
  for (const auto word : std::views::split(row.text(value), ' ')) {
    if (word.empty()) continue;
    const std::optional point = parse_point(std::string_view(word));
    if (!point) row.fail(value, "is not a list of points NS:MM with spaces between them, such as 0:0 400:12");
    if (!(std::abs(point->ns) <= longest_ns) || !(std::abs(point->mm) <= longest_mm))  // Or NaN.
      row.fail(value, fmt::format("has a point beyond {} ns or {} mm", longest_ns, longest_mm));
    if (!curve.empty() && (point->ns < curve.back().ns + 1e-3 || point->mm < curve.back().mm))
      row.fail(value, "needs times that rise from point to point, and distances that never fall");
    curve.push_back(*point);
  }
  if (curve.size() < 2 || curve.size() > most_points || curve.front().mm == curve.back().mm)
    row.fail(value,
             fmt::format("needs 2 to {} points, the last further from the wire than the first", most_points));
  return curve;
}

std::string curve_cell(const std::vector<DriftPoint>& curve) {
  std::string text;
  for (const auto [ns, mm] : curve) text += fmt::format("{}{}:{}", text.empty() ? "" : " ", ns, mm);
  return text;
}

template <class T>
void set_once(const TableRow& row, std::optional<T>& setting, const T& given) {
  if (setting) row.fail(condition, "comes twice");
  setting = given;
}

}  // namespace

bool DriftRows::takes(std::string_view name) {
  return name == "drift_tdc_per_ns" || name == "drift_error_mm" || name == "drift_tdc_zero" ||
         name == "drift_curve";
}

void DriftRows::add(const TableRow& row) {
  any_ = true;
  const std::string name = normal_name(row.text(condition));
  if (name == "drift_tdc_per_ns") {
    require_whole_chamber(row);
    set_once(row, tdc_per_ns_, value_within(row, 1e-3, 1e3));
  } else if (name == "drift_error_mm") {
    require_whole_chamber(row);
    set_once(row, error_mm_, value_within(row, 0.01, 10));
    if (*error_mm_ < 0) row.fail(value, "is negative");
  } else {
    if (!row.is_empty(wire)) row.fail(condition, "holds for whole layers: leave the wire empty");
    const auto [first, last] = range_in(row, layer, layers_.size());
    for (LayerRows& rows : std::span(layers_).subspan(first, last - first + 1)) {
      if (name == "drift_tdc_zero")
        set_once(row, rows.tdc_zero, value_within(row, 0, 2e9));
      else
        set_once(row, rows.curve, parse_curve(row));
    }
  }
}

std::optional<DriftRelation> DriftRows::finish(const std::string& table) const {
  if (!any_) return std::nullopt;
  DriftRelation relation;
  relation.tdc_per_ns = tdc_per_ns_.value_or(relation.tdc_per_ns);
  relation.error_mm = error_mm_.value_or(relation.error_mm);
  for (const auto& [index, rows] : std::views::enumerate(layers_)) {
    if (!rows.curve || !rows.tdc_zero)
      throw Error("{}: the drift relation has no {} for layer {}", table,
                  rows.curve ? "drift_tdc_zero" : "drift_curve", index);
    relation.layers.push_back({*rows.tdc_zero, *rows.curve});
  }
  return relation;
}

std::vector<Cells> drift_rows(const DriftRelation& relation) {
  std::vector<Cells> rows{{"drift_tdc_per_ns", "", "", real_cell(relation.tdc_per_ns)},
                          {"drift_error_mm", "", "", real_cell(relation.error_mm)}};
  // Neighbouring layers with the same value share a row.
  const auto add_by_layer = [&](const char* name, auto cell_of) {
    const auto cells = std::ranges::to<std::vector>(relation.layers | std::views::transform(cell_of));
    for (int first = 0; const auto same : cells | std::views::chunk_by(std::equal_to())) {
      rows.push_back({name, range_cell(first, first + same.size() - 1), "", same.front()});
      first += same.size();
    }
  };
  add_by_layer("drift_tdc_zero", [](const LayerDrift& drift) { return real_cell(drift.tdc_zero); });
  add_by_layer("drift_curve", [](const LayerDrift& drift) { return curve_cell(drift.curve); });
  return rows;
}

}  // namespace mdctrig::condition_rows
