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
  /// Asked now and then while a pipe has no reader or is full. If it says so, the wait ends with Stopped.
  std::function<bool()> should_stop = [] { return false; };
  /// Whether a file that another process holds loses its name to a new file. If not, it is an Error.
  bool displace = false;
};

struct Stopped : std::exception {
  const char* what() const noexcept override { return "stopped while waiting for the reader of a pipe"; }
};

/// A file that only this process appends to, under a lock, or a pipe. What is written can be taken back until
/// it is kept, so it bypasses stdio, whose buffer would write the rest of a failed append after that.
class AppendFile {
 public:
  /// What the file has already is on the disk when this returns, and so is its name.
  AppendFile(std::string path, AppendOptions options);
  AppendFile(const AppendFile&) = delete;
  /// Removes a file that it made, unless `keep` was called.
  ~AppendFile();

  const std::string& path() const { return path_; }
  /// Where the file is now, which is not `path` once it has been moved. If it is removed, no file is there.
  std::string location() const;
  int descriptor() const { return descriptor_; }
  bool is_regular() const { return regular_; }
  std::uint64_t size() const { return size_; }
  /// Up to `length` bytes, valid until the next call.
  ByteView read(std::uint64_t offset, std::size_t length);

  void write(ByteView bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void sync();
  /// Throws if the file has been removed or replaced, since what it holds would end with this process.
  void require_name() const;

  void keep();
  /// Takes back what was written since `keep`. If that fails too, the next start trims it.
  void undo();
  /// Cuts the file to `size` for good.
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
