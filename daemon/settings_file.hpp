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

/// Splits lines of `name = value`. Throws an Error that names `path` and the line.
std::vector<SettingLine> parse_settings_file(std::string_view text, std::string_view path);

/// Reads a list such as "0-3,8". Throws an Error if it is anything else.
std::vector<int> parse_cpu_list(std::string_view text);

/// Completes PORT or :PORT with the loopback address. Throws an Error for what is not HOST:PORT or "off".
std::string parse_metrics_address(std::string_view text);

}  // namespace mdctrig::daemon
