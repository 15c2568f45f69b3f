// The rows of a CSV do not show that they are the trigger's output, and other programs read them as they are.
// So that goes in an extended attribute of the file, where its file system has those.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mdctrig {

/// Notes that `rows`, which the file has or will have at `offset`, are filtered.
void mark_filtered(int descriptor, std::uint64_t offset, std::string_view rows);
/// False once those rows have been overwritten.
bool is_marked_filtered(const std::string& path);

}  // namespace mdctrig
