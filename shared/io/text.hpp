// Text that comes from outside: files as editors save them, and what peers say.
#pragma once

#include <string>
#include <string_view>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The start of a file without its byte order mark. Throws, naming `path`, if it is UTF-16 or not text at
/// all.
std::string_view as_utf8(std::string_view text, std::string_view path);

/// Takes the first line off `text`, whichever way it ends, and returns it without the ending.
std::string_view take_line(std::string_view& text);

/// Made safe for one line of a log.
std::string printable(std::string_view text);

}  // namespace mdctrig
