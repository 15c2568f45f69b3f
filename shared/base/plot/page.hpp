// A page of plots, as one self-contained HTML file. Chart.js draws the plots.
#pragma once

#include <limits>
#include <string>
#include <vector>

namespace mdctrig::plot {

struct Point {
  double x;  ///< If the plot has categories, the index of a category.
  double y;
  double error = std::numeric_limits<double>::quiet_NaN();
  std::string note;  ///< Shown on hover.
};

enum class Style { line, steps, dots, points, ring, bars };

struct Series {
  std::string name;
  Style style;
  int colour;  ///< An index into the page's palette.
  std::vector<Point> points;
};

struct Plot {
  std::string title;
  std::string note;
  std::string x_label;
  std::string y_label;
  bool wide = false;
  std::vector<std::string> categories;
  std::vector<Series> series;
};

/// All strings are shown as plain text, so they may safely come from a user.
struct Page {
  std::string title;
  std::string text;
  std::vector<std::vector<std::string>> table;  ///< The first row is the heading.
  std::vector<Plot> plots;
};

std::string to_html(const Page& page);

}  // namespace mdctrig::plot
