// Helpers for text from outside: files as editors save them, and strings that peers send.
#pragma once

#include <string>
#include <string_view>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool ends_line(char c) { return c == '\n' || c == '\r'; }
/// Returns `text` without leading and trailing spaces and tabs.
inline std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

enum class FileKind { text, events, library, other };
/// Throws an Error that names the real format of `path`, if its first bytes `start` show a known format other
/// than `expected`: a compressed file, a ROOT file, a workbook, an event file or a library.
void refuse_other_kind(std::string_view start, std::string_view path, FileKind expected);

/// Strips the byte order mark from the start of a file. Throws, naming `path`, if it is UTF-16 or binary.
std::string_view as_utf8(std::string_view text, std::string_view path);

/// Removes the first line from `text`, and returns it without its ending (\n, \r or \r\n).
std::string_view take_line(std::string_view& text);

/// Makes `text` safe for a log line, a status or a label: short, valid UTF-8, and without control characters.
std::string printable(std::string_view text);

}  // namespace mdctrig
