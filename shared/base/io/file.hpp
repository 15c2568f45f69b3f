#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

/// Whether `path` ends in `extension` (such as ".csv"), in any letter case.
bool has_extension(std::string_view path, std::string_view extension);

/// Follows symbolic links to the final path, even if no file exists there yet.
std::string follow_links(const std::string& path);
/// Whether writing to one path would change a file at the other.
bool same_file(const std::string& a, const std::string& b);
/// Syncs the folder that holds `path`, so that the file's name is on the disk.
void sync_folder_of(const std::string& path);

/// An open file. Every failure throws an Error that names the file.
class File {
 public:
  /// `mode` is that of `fopen`.
  File(const std::string& path, const char* mode);
  File(File&&) = default;
  File& operator=(File&&) = default;
  virtual ~File() = default;

  /// Fills `into`, or as much of it as the file has left. Returns the number of bytes read.
  std::size_t read(std::span<std::byte> into);
  void seek(std::uint64_t offset);
  virtual void write(ByteView bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// Hands what was written to the kernel, where it survives this process.
  void flush();
  /// Waits until what was written is on the disk.
  void sync();

  const std::string& path() const { return path_; }
  int descriptor() const;

 private:
  friend class AtomicFile;
  /// Opens `location`, but calls it `path` in error messages.
  File(std::string path, const std::string& location, const char* mode);
  [[noreturn]] void fail(std::string_view action) const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  bool is_synced_ = false;
};

/// A file that replaces `path` only on `commit`. Until then, any file at `path` is untouched. The new file
/// inherits the old file's owner and mode. A file that an AppendFile has locked is never replaced.
class AtomicFile : public File {
 public:
  explicit AtomicFile(const std::string& path);
  /// As File::write, but reserves a large file's disk blocks in advance, which saves the kernel work.
  void write(ByteView bytes) override;
  using File::write;
  /// Moves the file to `path`. Waits for the disk if a file is replaced, or if `sync` has been called.
  void commit();

 private:
  struct Draft;
  AtomicFile(const std::string& path, std::shared_ptr<Draft> draft);
  std::shared_ptr<Draft> draft_;
  std::size_t written_ = 0;
  std::size_t reserved_ = 1 << 20;
};

/// Makes SIGHUP, SIGINT and SIGTERM remove the temporary files of uncommitted AtomicFiles before the exit.
void remove_drafts_on_interrupt();

/// Reads a whole file. Throws if it is larger than `limit` bytes.
Bytes read_file(const std::string& path, std::size_t limit);

}  // namespace mdctrig
