// Locates a frame's columns in its bytes. In version 1, the header determines their positions. In version 2,
// a list of the columns follows the header.
#pragma once

#include "mdctrig/event/frame.hpp"

namespace mdctrig {

/// A version 2 frame lists at most this many columns.
inline constexpr std::size_t max_frame_columns = 255;

/// Finds the columns in `frame.bytes`, and completes `frame.header` from their list. False if the list is
/// malformed, or does not add up to the frame's size.
bool find_columns(Frame& frame);
/// Places the columns of `draft.header` in `draft.bytes`, and writes their list and their padding.
void place_columns(FrameDraft& draft);

}  // namespace mdctrig
