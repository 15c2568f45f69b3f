#include "mdctrig/event/frame_file.hpp"

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig {

std::expected<bool, FrameFault> FrameFile::read(Bytes& buffer) {
  offset_ = next_offset_;
  header_.reset();
  const std::size_t got = file_.read(head_);
  if (got == 0) return false;
  const auto header = check_header(std::span(head_).first(got), max_output_frame_bytes);
  if (!header) return std::unexpected(header.error());
  header_ = *header;

  const std::size_t start = buffer.size();
  append(buffer, head_);
  buffer.resize(start + header->size);
  const std::span bytes = std::span(buffer).subspan(start);
  const std::size_t body = file_.read(bytes.subspan(head_.size()));
  if (const auto frame = check_frame(bytes.first(head_.size() + body), max_output_frame_bytes); !frame) {
    buffer.resize(start);
    return std::unexpected(frame.error());
  }
  next_offset_ += header->size;
  return true;
}

void FrameFile::refuse_other_kind() const {
  if (offset_ == 0) mdctrig::refuse_other_kind(as_text(head_), file_.path(), FileKind::events);
}

void FrameFile::refuse(FrameFault fault) const {
  refuse_other_kind();
  throw Error("{}: the frame at byte {} {}; `mdctrig convert --salvage` saves the frames that are whole",
              file_.path(), offset_, describe(fault));
}

std::uint64_t FrameFile::skip_damage() {
  // Search byte by byte. Even a valid header's size may not lead to the next frame: the frame may be
  // truncated, with another file appended to it.
  Bytes block(64 << 10);
  for (next_offset_ = offset_ + 1;; next_offset_ += block.size() - frame_header_bytes + 1) {
    file_.seek(next_offset_);
    const ByteView bytes = std::span(block).first(file_.read(block));
    for (std::size_t at = 0; at + frame_header_bytes <= bytes.size(); ++at) {
      if (as_text(bytes)[at] == FrameHeader().magic[0] &&
          check_header(bytes.subspan(at), max_output_frame_bytes)) {
        file_.seek(next_offset_ += at);
        return next_offset_;
      }
    }
    is_at_end_ = bytes.size() < block.size();
    if (is_at_end_) return next_offset_ += bytes.size();
  }
}

}  // namespace mdctrig
