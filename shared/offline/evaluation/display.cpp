#include "mdctrig/evaluation/display.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <numbers>
#include <utility>

#include "mdctrig/evaluation/track_path.hpp"

namespace mdctrig {
namespace {

constexpr int width = 900;
constexpr int height = 1030;
constexpr int centre_y = 500;
constexpr double outer_radius = 430;
constexpr std::string_view segment_style =
    R"(fill="#009e73" fill-opacity=".07" stroke="#009e73" stroke-opacity=".4" stroke-width=".6")";
constexpr std::string_view track_style = R"(fill="none" stroke="#a0208c" stroke-width="1.4")";

/// Fill and colour both differ, for print and for colour-blind eyes. The shape says which stage dropped a
/// hit.
struct Style {
  std::string_view label;
  std::string_view colour;
  bool filled;
  double size;
};
constexpr std::array labelled_styles{
    Style{"background dropped", "#8a8f98", false, 0.75}, Style{"background kept", "#e69f00", true, 0.85},
    Style{"signal dropped", "#d7191c", false, 1.3}, Style{"signal kept", "#0060b0", true, 1}};
constexpr std::array plain_styles{Style{"hits dropped", "#8a8f98", false, 0.75},
                                  Style{"hits kept", "#0060b0", true, 1}};

constexpr std::array<std::string_view, 4> fate_names{"kept", "conditions", "templates", "network"};

std::string escaped(const std::string& text) {
  std::string safe;
  for (const char c : boost::locale::conv::utf_to_utf<char>(text)) {  // Drops bytes that are not UTF-8.
    if (c == '<' || c == '>' || c == '&')
      safe += fmt::format("&#{};", static_cast<int>(c));
    else
      safe += c >= 0 && c < ' ' ? ' ' : c;
  }
  return safe;
}

std::string open_group(const Style& style) {
  return fmt::format(R"(<g class="{}" fill="{}" stroke="{}" stroke-width="{}">)"
                     "\n",
                     style.label, style.filled ? style.colour : "none", style.colour,
                     style.filled ? 0 : 1.3 * style.size);
}

std::string marker(Fate fate, double x, double y, double radius) {
  const std::string_view name = fate_names[std::to_underlying(fate)];
  switch (fate) {
    case Fate::conditions:
      return fmt::format(
          "<path class=\"{}\" d=\"M{:.1f} {:.1f}l{w:.1f} {w:.1f}m0 -{w:.1f}l-{w:.1f} {w:.1f}\"/>\n", name,
          x - radius, y - radius, fmt::arg("w", 2 * radius));
    case Fate::network:
      return fmt::format(
          "<rect class=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\" width=\"{w:.1f}\" height=\"{w:.1f}\"/>\n", name,
          x - radius, y - radius, fmt::arg("w", 2 * radius));
    default:
      return fmt::format("<circle class=\"{}\" cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{:.1f}\"/>\n", name, x, y,
                         radius);
  }
}

/// The chamber on the page, x to the right and y up.
class View {
 public:
  explicit View(const Chamber& chamber) : chamber_(chamber) {
    double reach = 0;
    for (const Superlayer& grid : chamber.superlayers()) reach = std::max(reach, span(grid).second);
    scale_ = outer_radius / reach;
  }

  std::string superlayers() const {
    std::string svg = "<g fill=\"none\">\n";
    for (const Superlayer& grid : chamber_.superlayers()) {
      const auto [inner, outer] = span(grid);
      const bool stereo = chamber_.layers()[grid.first_layer].stereo_rad != 0;
      svg += fmt::format(R"(<circle cx="{}" cy="{}" r="{:.1f}" stroke="{}" stroke-width="{:.1f}"/>)"
                         "\n",
                         width / 2, centre_y, scale_ * (inner + outer) / 2, stereo ? "#f0ebe0" : "#edf0f4",
                         std::max(1.0, scale_ * (outer - inner) - 1.5));
    }
    return svg + "</g>\n";
  }

  std::string segment(Window window, Mask cells, int first_template) const {
    const Superlayer& grid = chamber_.superlayers()[superlayer_of(window)];
    const auto [inner, outer] = span(grid);
    const double pitch = 2 * std::numbers::pi / grid.columns;
    // A column's wires lie from 0.3 of a cell before its azimuth to 0.7 after it.
    std::uint8_t columns = 0;
    for (int row = 0; row < max_rows; ++row)
      columns |= static_cast<std::uint8_t>(cells >> window_columns * row);
    if (columns == 0) columns = 0xff;
    const double origin = chamber_.layers()[grid.first_layer].phi0_rad + (column_of(window) - 0.3) * pitch;
    const double start = origin + std::countr_zero(columns) * pitch;
    const double end =
        origin + (std::bit_width(columns) - 1e-3) * pitch;  // An arc cannot end where it starts.
    const auto arc = [&](double radius, double from, double to) {
      return fmt::format(
          "{:.1f} {:.1f}A{r:.1f} {r:.1f} 0 {large} {sweep} {x:.1f} {y:.1f}", x(radius, from), y(radius, from),
          fmt::arg("r", scale_ * radius), fmt::arg("large", end - start > std::numbers::pi ? 1 : 0),
          fmt::arg("sweep", to < from ? 1 : 0), fmt::arg("x", x(radius, to)), fmt::arg("y", y(radius, to)));
    };
    return fmt::format("<path d=\"M{}L{}Z\"><title>superlayer {}, column {}, template {}</title></path>\n",
                       arc(inner, start, end), arc(outer, end, start), superlayer_of(window),
                       column_of(window), first_template);
  }

  std::string track(const FoundTrack& track, std::span<const Position> path) const {
    std::string points;
    for (const auto [x_mm, y_mm] : path)
      points += fmt::format("{:.1f},{:.1f} ", width / 2.0 + scale_ * x_mm, centre_y - scale_ * y_mm);
    return fmt::format(
        "<polyline points=\"{}\"><title>track {}: charge {:+}, pT {:.0f} MeV/c, d0 {:.1f} mm, z0 {:.0f} mm, "
        "{} hits</title></polyline>\n",
        points, track.found_track, track.charge, track.pt_mev, track.d0_mm, track.z0_mm, track.hits);
  }

  std::string hit(Wire wire, Fate fate, const Style& style) const {
    const Layer& layer = chamber_.layers()[layer_of(wire)];
    const double cell = scale_ * 2 * std::numbers::pi * layer.radius_mm / layer.wires;
    const double azimuth = chamber_.azimuth(wire);
    return marker(fate, x(layer.radius_mm, azimuth), y(layer.radius_mm, azimuth),
                  style.size * std::clamp(0.46 * cell, 1.5, 3.6));
  }

 private:
  /// A superlayer's inner and outer radius, in mm.
  std::pair<double, double> span(const Superlayer& grid) const {
    const Layer& first = chamber_.layers()[grid.first_layer];
    const Layer& last = chamber_.layers()[grid.first_layer + grid.rows - 1];
    const double margin = grid.rows > 1 ? (last.radius_mm - first.radius_mm) / (grid.rows - 1) / 2
                                        : std::numbers::pi * first.radius_mm / first.wires;
    return std::minmax({first.radius_mm - margin, last.radius_mm + margin});
  }
  double x(double radius, double azimuth) const { return width / 2.0 + scale_ * radius * std::cos(azimuth); }
  double y(double radius, double azimuth) const { return centre_y - scale_ * radius * std::sin(azimuth); }

  const Chamber& chamber_;
  double scale_;
};

std::string caption(int x, int y, int size, const std::string& text) {
  return fmt::format(R"(<text x="{}" y="{}" font-size="{}">{}</text>)"
                     "\n",
                     x, y, size, escaped(text));
}

/// A line of symbols, each with its text.
class LegendRow {
 public:
  explicit LegendRow(int y) : y_(y) {}

  void add(const Style& style, Fate fate, const std::string& text) {
    add(open_group(style) + marker(fate, x_, y_, 5 * style.size) + "</g>\n", text);
  }
  void add_segments(const std::string& text) {
    add(fmt::format("<rect x=\"{}\" y=\"{}\" width=\"14\" height=\"14\" {}/>\n", x_ - 7, y_ - 7,
                    segment_style),
        text);
  }
  void add_tracks(const std::string& text) {
    add(fmt::format("<path d=\"M{} {}h14\" {}/>\n", x_ - 7, y_, track_style), text);
  }
  const std::string& svg() const { return svg_; }

 private:
  void add(const std::string& symbol, const std::string& text) {
    svg_ += symbol + caption(x_ + 12, y_ + 5, 14, text);
    x_ += 22 + 17 * static_cast<int>(text.size()) / 2;
  }

  int x_ = 26;
  int y_;
  std::string svg_;
};

std::string title(const EventFates& fates) {
  const Frame out = view_frame(fates.output);
  const std::string hits =
      fates.recorded ? fmt::format("{} hits kept", fates.hits.size())
                     : fmt::format("{} of {} hits kept", fates.count(Fate::kept), fates.hits.size());
  return fmt::format("Run {}, event {}: {}{}", out.header.run, out.numbers[0], hits,
                     (out.flags[0] & flag::unjudged) != 0
                         ? " (unjudged: the chamber lacks a wire, or the event a column)"
                     : fates.passes_through ? " (the prescale passes all)"
                                            : "");
}

/// On two lines, if it is long and has a space to break at.
std::string subtitle(const std::string& text) {
  constexpr std::size_t line = 145;
  const std::size_t cut = text.size() > line ? text.rfind(' ', line) : std::string::npos;
  if (cut == std::string::npos) return caption(20, 50, 11, text);
  return caption(20, 50, 11, text.substr(0, cut)) + caption(20, 64, 11, text.substr(cut + 1));
}

std::string segment_count(const Frame& out) {
  return out.has(content::segments) ? fmt::format("{} segments", out.header.segments)
                                    : "no segments recorded";
}

std::string track_count(const Frame& out) {
  return out.outcome[0] == outcome::past_limit ? "past the tracker's limits"
                                               : fmt::format("{} tracks", out.track_hits.size());
}

std::string draw_tracks(const View& view, const Chamber& chamber, double field_tesla, const Frame& out) {
  std::string svg = fmt::format("<g class=\"tracks\" {}>\n", track_style);
  for (std::size_t row = 0; row < out.track_hits.size(); ++row)
    svg += view.track(out.track_at(row), track_path(chamber, field_tesla, out, row));
  return svg + "</g>\n";
}

constexpr std::array dropping_stages{Fate::conditions, Fate::templates, Fate::network};

std::string dropped_by(const EventFates& fates, Fate stage) {
  return fmt::format("{} dropped by the {}", fates.count(stage), fate_names[std::to_underlying(stage)]);
}

}  // namespace

std::string draw_event(const Chamber& chamber, const EventFates& fates, const std::string& decided_by) {
  const View view(chamber);
  const Frame out = view_frame(fates.output);
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="sans-serif">)"
      "\n<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n",
      width, height);
  svg += caption(20, 32, 20, title(fates)) + subtitle(decided_by) + view.superlayers();

  svg += fmt::format("<g class=\"segments\" {}>\n", segment_style);
  for (std::size_t i = 0; i < out.header.segments; ++i)
    svg += view.segment(out.segment_windows[i], out.segment_hits[i], out.segment_templates[i]);
  svg += "</g>\n";

  LegendRow kinds(height - 72);
  const auto styles = fates.labelled ? std::span<const Style>(labelled_styles) : plain_styles;
  for (std::size_t i = 0; i < styles.size(); ++i) {
    const Style& style = styles[i];
    if (fates.recorded && !style.filled) continue;
    svg += open_group(style);
    int count = 0;
    for (const auto& [wire, signal, fate] : fates.hits) {
      if ((signal ? 2U : 0U) + (fate == Fate::kept ? 1U : 0U) != i) continue;
      ++count;
      if (chamber.has(wire)) svg += view.hit(wire, fate, style);
    }
    svg += "</g>\n";
    kinds.add(style, Fate::kept, fmt::format("{} {}", count, style.label));
  }
  kinds.add_segments(segment_count(out));
  LegendRow stages(height - 46);
  if (out.has(content::tracks | content::outcome) && fates.field_tesla) {
    svg += draw_tracks(view, chamber, *fates.field_tesla, out);
    stages.add_tracks(track_count(out));
  }
  for (const Fate stage : dropping_stages) {
    if (fates.count(stage) > 0) stages.add({"stage", "#333", false, 0.9}, stage, dropped_by(fates, stage));
  }
  return svg + "<g class=\"legend\">\n" + kinds.svg() + stages.svg() +
         caption(20, height - 14, 12,
                 "A segment is drawn over the columns of its hits. Hits are at their wires' midpoints, so "
                 "tracks step "
                 "aside in the stereo (beige) superlayers.") +
         "</g>\n</svg>\n";
}

std::string describe(const EventFates& fates) {
  const Frame out = view_frame(fates.output);
  std::string text = fmt::format("run {}, event {}: {}{} kept, {}", out.header.run, out.numbers[0],
                                 fates.recorded ? "" : fmt::format("{} hits, ", fates.hits.size()),
                                 fates.count(Fate::kept), segment_count(out));
  for (const Fate stage : dropping_stages) {
    if (fates.count(stage) > 0) text += "; " + dropped_by(fates, stage);
  }
  return out.has(content::tracks | content::outcome) ? text + "; " + track_count(out) : text;
}

}  // namespace mdctrig
