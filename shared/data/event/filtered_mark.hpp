// A CSV of the trigger's output that release 1.1 wrote has no column of decisions. An extended attribute of
// the file marks it instead.
#pragma once

#include <string>

namespace mdctrig {

/// False once the rows that were marked have been overwritten.
bool is_marked_filtered(const std::string& path);

}  // namespace mdctrig
