// Library blobs (`.tpl`) and library CSV. docs/formats.md gives both.
#pragma once

#include <optional>
#include <string>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/library/library.hpp"

namespace mdctrig {

inline constexpr std::size_t max_blob_bytes = 4 << 20;

Bytes encode_library(const Library& library);
/// Throws an Error that says why `blob` is not a whole library.
Library decode_library(ByteView blob);

inline constexpr std::array<std::string_view, 3> shipped_names{"shipped", "shipped-timed",
                                                               "shipped-templates"};
inline constexpr std::string_view shipped_name = "shipped";
/// The blob that the programs carry under this name: "shipped", "shipped-timed" or "shipped-templates".
std::optional<ByteView> shipped_blob(std::string_view name);

/// Reads a blob, or takes a shipped library by its name. An empty path means `shipped_name`.
Library load_library(const std::string& path);
/// Writes a blob by atomic rename, so that a reload sees the old library or the new, never a part.
void save_library(const Library& library, const std::string& path);

std::vector<Template> read_template_csv(const std::string& path);
std::string template_csv(std::span<const Template> templates);

}  // namespace mdctrig
