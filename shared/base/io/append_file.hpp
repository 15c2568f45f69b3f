#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

struct AppendOptions {
  bool sync = true;  ///< Whether `sync` waits for the disk.
  /// Polled while a pipe has no reader or is full. If it returns true, the wait ends by throwing Stopped.
  std::function<bool()> should_stop = [] { return false; };
  /// What to do if another process has locked the file: replace it with a new file (true), or throw an Error.
  bool displace = false;
};

struct Stopped : std::exception {
  const char* what() const noexcept override { return "stopped while waiting for the reader of a pipe"; }
};

/// A locked file that only this process appends to, or a pipe. Writes can be undone until `keep` is called.
/// The class avoids stdio, whose buffer would write the rest of a failed append after the undo.
class AppendFile {
 public:
  /// Opens or creates the file. With `options.sync`, its contents and its name are on the disk on return.
  AppendFile(std::string path, AppendOptions options);
  AppendFile(const AppendFile&) = delete;
  /// Removes the file if this object created it, it is empty, and `keep` was never called.
  ~AppendFile();

  const std::string& path() const { return path_; }
  /// The file's current path, which differs from `path` after a move. After a removal it names no file.
  std::string location() const;
  int descriptor() const { return descriptor_; }
  bool is_regular() const { return regular_; }
  std::uint64_t size() const { return size_; }
  /// Reads up to `length` bytes. The view is valid until the next call.
  ByteView read(std::uint64_t offset, std::size_t length);

  void write(ByteView bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void sync();
  /// Throws if the file has been removed or replaced, since its contents would then be lost when this process
  /// ends. Also throws if another program has changed its size.
  void require_name() const;

  void keep();
  /// Truncates what was written since the last `keep`. If that fails, the next start trims the file.
  void undo();
  /// Truncates the file to `size`, which cannot be undone.
  void trim(std::uint64_t size);

 private:
  void open_and_lock();
  /// Waits a moment, or until a pipe has room.
  void wait() const;
  [[noreturn]] void fail(std::string_view action) const;

  std::string path_;
  AppendOptions options_;
  int descriptor_ = -1;
  bool made_ = false;
  bool regular_ = false;
  std::uint64_t size_ = 0;
  std::uint64_t kept_size_ = 0;
  Bytes buffer_;
};

}  // namespace mdctrig
