#pragma once

#include <string_view>

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// The set of tables that output frames carry beside the events.
class Forward {
 public:
  static const Forward both;  ///< Hits and segments.
  static const Forward hits;
  static const Forward segments;

  /// Reads names with commas between them, such as "hits,segments". Throws an Error that lists the names.
  static Forward parse(std::string_view text);

  constexpr bool has(Table table) const {
    return table == Table::hits ? (content_ & content::hits_omitted) == 0
                                : (~content_ & info_of(table).bit) == 0;
  }
  /// With the result tables among these content bits too.
  constexpr Forward with(std::uint16_t results) const { return Forward(content_ | results); }
  /// The content bits that it gives to an output frame, beside those of the input's hit columns.
  constexpr std::uint16_t content() const {
    return content_ | (has(Table::tracks) ? content::found_track : 0) |
           (needs_tracks() ? content::outcome : 0);
  }
  /// A menu needs tracks even if they are not forwarded.
  constexpr bool needs_tracks() const { return has(Table::tracks) || has(Table::lines); }

 private:
  constexpr explicit Forward(std::uint16_t content) : content_(content) {}

  std::uint16_t content_;
};

inline constexpr Forward Forward::both{content::segments};
inline constexpr Forward Forward::hits{0};
inline constexpr Forward Forward::segments{content::segments | content::hits_omitted};

}  // namespace mdctrig
