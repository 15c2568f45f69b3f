#include "settings_file.hpp"

#include <sched.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig::daemon {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_blank(std::string_view text) { return text.empty() || text.front() == '#' || text.front() == ';'; }

std::string flag_name(std::string_view name) {
  if (name.starts_with("--")) name.remove_prefix(2);
  std::string flag = printable(name);
  for (char& c : flag) c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return flag;
}

/// A value without its quotes and any trailing comment. Returns nothing if the quotes are unbalanced.
std::optional<std::string_view> bare_value(std::string_view text) {
  if (is_blank(text)) return "";
  if (text.front() != '"' && text.front() != '\'') {
    return trimmed(text.substr(0, std::min({text.find(" #"), text.find("\t#"), text.find(" ;")})));
  }
  const std::size_t close = text.find(text.front(), 1);
  if (close == npos || !is_blank(trimmed(text.substr(close + 1)))) return std::nullopt;
  return text.substr(1, close - 1);
}

std::optional<int> number_below(std::string_view text, int limit) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || number < 0 || number >= limit) return std::nullopt;
  return number;
}

}  // namespace

std::vector<SettingLine> parse_settings_file(std::string_view text, std::string_view path) {
  text = as_utf8(text, path);
  std::vector<SettingLine> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = trimmed(take_line(text));
    if (is_blank(line)) continue;
    const std::size_t equals = line.find('=');
    const auto value = equals == npos ? std::nullopt : bare_value(trimmed(line.substr(equals + 1)));
    if (!value || equals == 0) {
      throw Error("{}, line {}: expected NAME = VALUE, not '{}'", path, number, printable(line));
    }
    lines.push_back({number, flag_name(trimmed(line.substr(0, equals))), std::string(*value)});
  }
  return lines;
}

std::vector<int> parse_cpu_list(std::string_view text) {
  std::vector<bool> chosen(CPU_SETSIZE);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view range = rest.substr(0, rest.find_first_of(", "));
    rest.remove_prefix(std::min(range.size() + 1, rest.size()));
    if (range.empty()) continue;
    const std::size_t dash = range.find('-');
    const auto first = number_below(range.substr(0, dash), CPU_SETSIZE);
    const auto last = dash == npos ? first : number_below(range.substr(dash + 1), CPU_SETSIZE);
    if (!first || !last || *first > *last) throw Error("expected CPU numbers such as 0-3,8, not '{}'", text);
    std::fill(chosen.begin() + *first, chosen.begin() + *last + 1, true);
  }
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (chosen[cpu]) cpus.push_back(cpu);
  }
  if (cpus.empty()) throw Error("names no CPU");
  return cpus;
}

}  // namespace mdctrig::daemon
