#include "mdctrig/plot/page.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

namespace mdctrig::plot {
namespace {

// The scripts are copied into every page, so they are embedded in the program.
constexpr unsigned char page_html[]{
#embed "page.html" suffix(, 0)
};
constexpr unsigned char page_js[]{
#embed "page.js" suffix(, 0)
};
constexpr unsigned char chart_js[]{
#embed MDCTRIG_CHART_JS suffix(, 0)
};

const char* text_of(const unsigned char* embedded) { return reinterpret_cast<const char*>(embedded); }

}  // namespace

void to_json(nlohmann::json& json, const Point& point) { json = {point.x, point.y, point.error, point.note}; }

NLOHMANN_JSON_SERIALIZE_ENUM(Style, {{Style::line, "line"},
                                     {Style::steps, "steps"},
                                     {Style::dots, "dots"},
                                     {Style::points, "points"},
                                     {Style::ring, "ring"},
                                     {Style::bars, "bars"}})

void to_json(nlohmann::json& json, const Series& series) {
  json = {
      {"name", series.name}, {"style", series.style}, {"colour", series.colour}, {"points", series.points}};
}

void to_json(nlohmann::json& json, const Plot& plot) {
  json = {{"title", plot.title},     {"note", plot.note}, {"x_label", plot.x_label},
          {"y_label", plot.y_label}, {"wide", plot.wide}, {"categories", plot.categories},
          {"series", plot.series}};
}

std::string to_html(const Page& page) {
  const nlohmann::json json{
      {"title", page.title}, {"text", page.text}, {"table", page.table}, {"plots", page.plots}};
  std::string data = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  boost::replace_all(data, "<", "\\u003c");  // Otherwise "</script>" in a name would end the element.
  return fmt::format(
      "{}<script type=\"application/json\" "
      "id=\"data\">{}</script>\n<script>{}</script>\n<script>{}</script>\n"
      "</body>\n</html>\n",
      text_of(page_html), data, text_of(chart_js), text_of(page_js));
}

}  // namespace mdctrig::plot
