#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mdctrig::daemon {

struct SettingLine {
  int number;
  std::string name;  ///< As its flag spells it, without the dashes in front.
  std::string value;
};

/// Splits lines of `name = value`, for CLI11 to convert and check. Throws an Error that names `path` and the
/// line. CLI11's own reader reports no line numbers, splits a path at a space and cuts it at a #.
std::vector<SettingLine> parse_settings_file(std::string_view text, std::string_view path);

/// Reads a list such as "0-3,8". Throws an Error if it is anything else.
std::vector<int> parse_cpu_list(std::string_view text);

}  // namespace mdctrig::daemon
