// Release 1.1 wrote the trigger's output to CSV without a decision column. It marked such a file as filtered
// with an extended attribute instead.
#pragma once

#include <string>

namespace mdctrig {

/// Whether the file has that attribute. The attribute holds a hash of some rows, so the result is false once
/// those rows have been overwritten.
bool is_marked_filtered(const std::string& path);

}  // namespace mdctrig
