#pragma once

#include <atomic>
#include <filesystem>

#include "background_thread.hpp"
#include "mdctrig/io/bytes.hpp"
#include "mdctrig/link/log.hpp"

namespace mdctrig::daemon {

/// Keeps the latest rejected frames for inspection, as rejected-TIME-REASON.frame. The folder is created on
/// first use, and no other file in it is touched.
class RejectFolder {
 public:
  static constexpr std::size_t max_files = 100;
  static constexpr std::size_t max_bytes = 64 << 20;

  explicit RejectFolder(std::filesystem::path path);
  /// Queues a rejected frame for writing. Never waits: if the disk is far behind, the frame is skipped.
  void set_aside(ByteView frame, std::string_view reason);
  /// Writes frames that would otherwise be lost to undelivered-TIME.hits, which is never removed. The future
  /// returns the file's path once the file is on the disk.
  std::future<std::string> save(Bytes frames);
  /// Waits until the frames so far are written, or until `deadline`.
  void flush(link::Time deadline) { writer_.flush(deadline); }

 private:
  std::string write(ByteView bytes, std::string_view prefix, std::string_view suffix);
  void trim();

  std::filesystem::path path_;

  link::BoundedLog log_;
  std::atomic<std::size_t> queued_bytes_ = 0;
  BackgroundThread writer_{"mdctrigd-disk", Priority::low, max_files};
};

}  // namespace mdctrig::daemon
