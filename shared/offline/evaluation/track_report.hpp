// The parts of an evaluation's reports that are about found tracks. Each is empty if no tracks were sought.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "mdctrig/evaluation/report.hpp"
#include "mdctrig/evaluation/text_table.hpp"
#include "mdctrig/plot/page.hpp"

namespace mdctrig {

/// Rows for the table that sets the libraries side by side.
std::vector<text_table::Row> tracking_headline_rows(std::span<const Report> reports);
/// A table for each breakdown.
std::string tracking_tables(const Evaluation& result);
nlohmann::ordered_json tracking_json(const Evaluation& result);
std::vector<plot::Plot> tracking_plots(std::span<const Report> reports);

}  // namespace mdctrig
