#include "mdctrig/evaluation/display.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <numbers>

#include "mdctrig/event/frame_builder.hpp"

namespace mdctrig {
namespace {

constexpr int width = 900;
constexpr int height = 1000;
constexpr int centre_y = 500;
constexpr double outer_radius = 430;
constexpr std::string_view segment_style =
    R"(fill="#009e73" fill-opacity=".07" stroke="#009e73" stroke-opacity=".4" stroke-width=".6")";

/// Shape and colour both differ, for print and for colour-blind eyes.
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

std::string circle(double x, double y, double radius) {
  return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}"/>)"
                     "\n",
                     x, y, radius);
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

  std::string segment(Window window, int first_template) const {
    const Superlayer& grid = chamber_.superlayers()[superlayer_of(window)];
    const auto [inner, outer] = span(grid);
    const double pitch = 2 * std::numbers::pi / grid.columns;
    // A column's wires lie from 0.3 of a cell before its azimuth to 0.7 after it.
    const double start = chamber_.layers()[grid.first_layer].phi0_rad + (column_of(window) - 0.3) * pitch;
    const double end = start + (window_columns - 1e-3) * pitch;  // An arc cannot end where it starts.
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

  std::string hit(Wire wire, const Style& style) const {
    const Layer& layer = chamber_.layers()[layer_of(wire)];
    const double cell = scale_ * 2 * std::numbers::pi * layer.radius_mm / layer.wires;
    const double azimuth = chamber_.azimuth(wire);
    return circle(x(layer.radius_mm, azimuth), y(layer.radius_mm, azimuth),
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

/// The event's wires for each style. Kept hits are input hits in their order, which is how they are
/// recognised.
std::array<std::vector<Wire>, 4> sort_hits(const Frame& in, const Frame& out, std::size_t event) {
  std::array<std::vector<Wire>, 4> wires;
  std::size_t next = out.hit_begin[event];
  for (std::size_t i = in.hit_begin[event]; i < in.hit_begin[event + 1]; ++i) {
    const Hit hit = hit_at(in, i);
    const bool kept =
        next < out.hit_begin[event + 1] && out.wires[next] == hit.wire && hit_at(out, next).tdc == hit.tdc;
    next += kept ? 1 : 0;
    wires[(hit.track != 0 ? 2 : 0) + (kept ? 1 : 0)].push_back(hit.wire);
  }
  return wires;
}

}  // namespace

std::string draw_event(const Rule& rule, const Frame& in, const Frame& out, std::size_t event) {
  const View view(rule.chamber());
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="sans-serif">)"
      "\n<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n",
      width, height);
  const std::uint32_t flags = out.flags[event];
  svg += caption(20, 32, 20,
                 fmt::format("Run {}, event {}: {} of {} hits kept{}", in.header.run, in.numbers[event],
                             out.wires_of(event).size(), in.wires_of(event).size(),
                             (flags & flag::unjudged) != 0      ? " (it has a wire that the chamber lacks)"
                             : (flags & flag::passthrough) != 0 ? " (by the prescale)"
                                                                : ""));
  svg += caption(20, 53, 12, rule.describe()) + view.superlayers();

  svg += fmt::format("<g class=\"segments\" {}>\n", segment_style);
  for (std::size_t i = out.segment_begin[event]; i < out.segment_begin[event + 1]; ++i)
    svg += view.segment(out.segment_windows[i], out.segment_templates[i]);
  svg += "</g>\n";

  constexpr int legend_y = height - 42;
  std::string legend = "<g class=\"legend\">\n";
  int legend_x = 26;
  const auto wires = sort_hits(in, out, event);
  const auto styles = in.has(content::track) ? std::span<const Style>(labelled_styles) : plain_styles;
  for (std::size_t i = 0; i < styles.size(); ++i) {
    const Style& style = styles[i];
    svg += open_group(style);
    for (const Wire wire : wires[i]) {
      if (rule.chamber().has(wire)) svg += view.hit(wire, style);
    }
    svg += "</g>\n";
    const std::string label = fmt::format("{} {}", wires[i].size(), style.label);
    legend += open_group(style) + circle(legend_x, legend_y, 5 * style.size) + "</g>\n" +
              caption(legend_x + 12, legend_y + 5, 14, label);
    legend_x += 22 + 17 * static_cast<int>(label.size()) / 2;
  }
  legend += fmt::format(R"(<rect x="{}" y="{}" width="14" height="14" {}/>)"
                        "\n",
                        legend_x - 7, legend_y - 7, segment_style);
  legend += caption(legend_x + 12, legend_y + 5, 14,
                    fmt::format("{} segments", out.segment_begin[event + 1] - out.segment_begin[event]));
  legend +=
      caption(20, height - 14, 12,
              "A segment is drawn as its window. Hits are at their wires' midpoints, so tracks step aside in "
              "the stereo (beige) superlayers.");
  return svg + legend + "</g>\n</svg>\n";
}

}  // namespace mdctrig
