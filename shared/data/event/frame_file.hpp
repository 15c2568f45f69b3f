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

  /// Appends the next frame to `buffer`, unless it has a fault. False at the end of the file.
  std::expected<bool, FrameFault> read(Bytes& buffer);
  /// Where the frame that `read` looked at last starts.
  std::uint64_t offset() const { return offset_; }
  /// Its header, if that is sound.
  const std::optional<FrameHeader>& header() const { return header_; }
  /// Throws an Error that says what is wrong with it, and where.
  [[noreturn]] void refuse(FrameFault fault) const;
  /// After a fault, throws if the file is of a well-known other format, such as a compressed one.
  void refuse_other_kind() const;

  /// After a fault, makes `read` go on with the next sound header, and returns where that is. If there is
  /// none, that is the end of the file.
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
