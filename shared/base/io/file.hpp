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

/// Where a path leads, also if nothing is there yet.
std::string follow_links(const std::string& path);
/// Whether writing to one path would change a file at the other.
bool same_file(const std::string& a, const std::string& b);
/// Waits until the name of a file is on the disk.
void sync_folder_of(const std::string& path);

/// An open file. Every failure is an Error that names it.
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
  /// Opens `location`, but speaks of it as `path`.
  File(std::string path, const std::string& location, const char* mode);
  [[noreturn]] void fail(std::string_view action) const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  bool is_synced_ = false;
};

/// A file that takes the place of `path` only on `commit`. Until then, whatever is at `path` stays.
/// It keeps the owner and mode of a file that it replaces, and refuses one that an AppendFile holds.
class AtomicFile : public File {
 public:
  explicit AtomicFile(const std::string& path);
  /// As File::write. A large new file gets its blocks ahead of time, which saves the kernel work.
  void write(ByteView bytes) override;
  using File::write;
  /// Waits for the disk if it replaces a file, or if `sync` has been called.
  void commit();

 private:
  struct Draft;
  AtomicFile(const std::string& path, std::shared_ptr<Draft> draft);
  std::shared_ptr<Draft> draft_;
  std::size_t written_ = 0;
  std::size_t reserved_ = 1 << 20;
};

/// From now on, a signal that ends the program first removes what AtomicFiles have written and not committed.
void remove_drafts_on_interrupt();

/// The whole of a small file. One larger than `limit` bytes is refused.
Bytes read_file(const std::string& path, std::size_t limit);

}  // namespace mdctrig
