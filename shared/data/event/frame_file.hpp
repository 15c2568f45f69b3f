// A `.hits` file: frames back to back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig {

class FrameFile {
 public:
  explicit FrameFile(const std::string& path) : file_(path, "re") {}

  /// Appends the next frame to `buffer`, or returns that frame's fault. Returns false at the end of the file.
  std::expected<bool, FrameFault> read(Bytes& buffer);
  /// The byte offset of the current frame, which is the frame that the last `read` looked at.
  std::uint64_t offset() const { return offset_; }
  /// The current frame's header, if the header is valid.
  const std::optional<FrameHeader>& header() const { return header_; }
  /// Throws an Error that gives the current frame's fault and offset.
  [[noreturn]] void refuse(FrameFault fault) const;
  /// After a fault, throws if the file is of a well-known other format, such as a compressed one.
  void refuse_other_kind() const;

  /// After a fault, skips to the next valid header, where `read` will continue. Returns the offset of that
  /// header, or the file's size if there is no such header.
  std::uint64_t skip_damage();
  /// Whether `skip_damage` found no further header.
  bool is_at_end() const { return is_at_end_; }

 private:
  File file_;
  std::uint64_t offset_ = 0;
  std::uint64_t next_offset_ = 0;
  bool is_at_end_ = false;
  std::optional<FrameHeader> header_;
  std::array<std::byte, frame_header_bytes> head_{};
};

}  // namespace mdctrig
