// Library blobs (`.tpl`) and library CSV. docs/formats.md gives both.
#pragma once

#include <string>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/library/library.hpp"

namespace mdctrig {

Bytes encode_library(const Library& library);
/// Throws an Error that says why `blob` is not a whole library.
Library decode_library(ByteView blob);

inline constexpr std::string_view shipped_name = "shipped";

/// Reads a blob. An empty path, or `shipped_name`, means the shipped STCF library.
Library load_library(const std::string& path);
/// Writes a blob by atomic rename, so that a reload sees the old library or the new, never a part.
void save_library(const Library& library, const std::string& path);

std::vector<Template> read_template_csv(const std::string& path);
std::string template_csv(std::span<const Template> templates);

}  // namespace mdctrig
