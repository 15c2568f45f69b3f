#pragma once

#include "mdctrig/menu/line_finder.hpp"

namespace mdctrig {

/// Accepts or rejects the events of a frame that has tracks. One thread uses it at a time.
class MenuStage {
 public:
  /// Appends a copy of `frame` with the table of lines, and returns a view of that copy. A rejected event
  /// keeps only its own row and those of its lines. The copy has the `content` of Forward, beside the input's
  /// columns.
  Frame decide(const Menu& menu, const Frame& frame, std::uint16_t content, Bytes& out);

 private:
  /// Lists the lines that hold for an event. Returns whether any of them accepts the event.
  bool list_lines(const Menu& menu, const Frame& frame, std::size_t event);

  LineFinder finder_;
  std::vector<std::uint64_t> held_;  ///< For each group of 64 lines, a word for each event.
  ByTable<std::vector<RowRange>> rows_;
  std::vector<std::uint8_t> outcomes_;
  std::vector<std::uint8_t> line_index_;
  std::vector<std::uint8_t> line_accepted_;
};

}  // namespace mdctrig
