#pragma once

#include <vector>

#include "mdctrig/link/protocol.hpp"

namespace mdctrig::link {

/// Frames with room for the link's headers between them, so that they can be sent without a copy:
///
///     MessageHeader  Entry frame  Entry frame ...  MessageHeader  Entry frame ...
struct SendBuffer {
  /// A message ends with the frame that takes it to this size. Larger messages would not fit the core's
  /// cache, and smaller ones would need more system calls.
  static constexpr std::size_t message_bytes = 256 << 10;

  struct Slot {
    std::size_t offset;  ///< The frame's offset in `bytes`.
    bool starts_message;
  };

  /// Call this before appending each frame to `bytes`.
  void start_frame() {
    const bool starts_message = slots.empty() || bytes.size() - message_offset >= message_bytes;
    if (starts_message) message_offset = bytes.size();
    bytes.resize(bytes.size() + (starts_message ? sizeof(MessageHeader) : 0) + sizeof(Entry));
    slots.push_back({bytes.size(), starts_message});
  }

  /// Appends a copy of `frame`, and returns the copy.
  std::span<std::byte> copy_frame(ByteView frame) {
    start_frame();
    append(bytes, frame);
    return std::span(bytes).last(frame.size());
  }

  Bytes bytes;
  std::vector<Slot> slots;
  std::size_t message_offset = 0;  ///< Where the last message starts in `bytes`.
};

}  // namespace mdctrig::link
