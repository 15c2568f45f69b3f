#pragma once

#include <span>
#include <string>

#include "mdctrig/evaluation/evaluation.hpp"

namespace mdctrig {

/// One library's result on a sample.
struct Report {
  std::string name;
  Library library;
  std::string conditions;  ///< Described; empty for none.
  Evaluation evaluation;
};

/// Tables for people. Several libraries are first set side by side. `by_template` adds a row for each
/// template.
std::string report_text(std::span<const Report> reports, bool by_template);
/// One object, or an array of them for several libraries. A figure that the sample cannot give is null.
std::string report_json(std::span<const Report> reports);

}  // namespace mdctrig
