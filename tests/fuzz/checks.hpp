#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig::fuzz {

/// Throws std::logic_error unless the promise `holds`.
void require(bool holds, std::string_view promise);

/// The path of a file in memory that holds `bytes` until the next call.
std::string as_file(ByteView bytes);

/// The result of `read`, or nothing if it refuses its input properly, with an Error of one printable line.
template <class Read>
auto unless_refused(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    require(!message.empty() && message.find_first_of("\r\n\x1b") == std::string_view::npos,
            fmt::format("a refusal is one line without terminal escapes, unlike: {}", message));
    return std::nullopt;
  }
}

}  // namespace mdctrig::fuzz
