#include "mdctrig/filter/forward.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/table_reading/table.hpp"

namespace mdctrig {

Forward Forward::parse(std::string_view text) {
  constexpr auto choices = std::span(table_infos).subspan<1>();
  std::uint16_t bits = content::hits_omitted;
  for (const auto part : std::views::split(text.empty() ? "," : text, ',')) {
    const std::string name = normal_name(trimmed(std::string_view(part)));
    const auto table = std::ranges::find(choices, name, &TableInfo::name);
    if (table == choices.end() && name != "both")
      throw Error("expected both, or some of {} with commas between them, not '{}'",
                  fmt::join(choices | std::views::transform(&TableInfo::name), ", "), printable(text));
    bits |= name == "both" ? both.content() : table->bit;
    if (name == "both" || table->table == Table::hits) bits &= ~content::hits_omitted;
  }
  return Forward(bits);
}

}  // namespace mdctrig
