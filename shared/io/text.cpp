#include "mdctrig/io/text.hpp"

#include <algorithm>

#include "mdctrig/io/error.hpp"

namespace mdctrig {

std::string_view as_utf8(std::string_view text, std::string_view path) {
  if (text.find('\0') != std::string_view::npos)
    throw Error("{} is not UTF-8 text; if it is UTF-16 or a workbook, save it again as UTF-8", path);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::string printable(std::string_view text) {
  std::string line(text.substr(0, 400));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return line;
}

}  // namespace mdctrig
