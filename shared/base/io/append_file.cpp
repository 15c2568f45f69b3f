#include "mdctrig/io/append_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig {

AppendFile::AppendFile(std::string path, AppendOptions options)
    : path_(std::move(path)), options_(std::move(options)) {
  try {
    open_and_lock();
    sync();
    if (regular_ && options_.sync) sync_folder_of(path_);
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

AppendFile::~AppendFile() {
  if (made_ && size_ == 0) unlink(location().c_str());
  close(descriptor_);
}

void AppendFile::open_and_lock() {
  struct stat status{};
  made_ = stat(path_.c_str(), &status) != 0;
  regular_ = made_ || S_ISREG(status.st_mode);
  const int flags = (regular_ ? O_RDWR | O_CREAT : O_WRONLY | O_NONBLOCK) | O_APPEND | O_CLOEXEC;
  while ((descriptor_ = open(path_.c_str(), flags, 0666)) < 0) {
    if (errno != ENXIO || !S_ISFIFO(status.st_mode)) fail("open");
    wait();
  }
  if (!regular_) return;
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (!std::exchange(options_.displace, false)) throw Error("{}: another receiver is writing to it", path_);
    if (unlink(path_.c_str()) != 0) fail("replace");
    close(descriptor_);
    return open_and_lock();
  }
  if (fstat(descriptor_, &status) != 0) fail("open");
  size_ = kept_size_ = status.st_size;
}

void AppendFile::wait() const {
  if (options_.should_stop()) throw Stopped();
  pollfd room{.fd = descriptor_, .events = POLLOUT};
  poll(&room, 1, 50);
}

ByteView AppendFile::read(std::uint64_t offset, std::size_t length) {
  buffer_.resize(std::min<std::uint64_t>(length, size_ - std::min(offset, size_)));
  for (std::size_t got = 0; got < buffer_.size();) {
    const ssize_t count =
        pread(descriptor_, &buffer_[got], buffer_.size() - got, static_cast<off_t>(offset + got));
    if (count <= 0) fail("read");
    got += count;
  }
  return buffer_;
}

void AppendFile::write(ByteView bytes) {
  while (!bytes.empty()) {
    // The disk starts writing each piece while the next is copied, which shortens the wait in `sync`.
    constexpr std::size_t piece = 1 << 20;
    if (const ssize_t count = ::write(descriptor_, bytes.data(), std::min(bytes.size(), piece)); count >= 0) {
      if (regular_ && options_.sync && bytes.size() > piece)
        sync_file_range(descriptor_, static_cast<off_t>(size_), count, SYNC_FILE_RANGE_WRITE);
      size_ += count;
      bytes = bytes.subspan(count);
    } else if (errno == EAGAIN || errno == EINTR) {
      wait();
    } else {
      fail("write");
    }
  }
}

void AppendFile::sync() {
  if (regular_ && options_.sync && fdatasync(descriptor_) != 0) fail("write");
}

std::string AppendFile::location() const {
  std::error_code ignored;
  return std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor_), ignored);
}

void AppendFile::require_name() const {
  struct stat status{};
  if (!regular_) return;
  if (fstat(descriptor_, &status) != 0) fail("write");
  // When an open file is removed, NFS renames it to ".nfs..." until it is closed.
  if (status.st_nlink == 0 || std::filesystem::path(location()).filename().string().starts_with(".nfs"))
    throw Error(
        "{} has been removed or replaced, so nothing more is acknowledged; start again to make it anew",
        path_);
  if (static_cast<std::uint64_t>(status.st_size) != size_)
    throw Error("another program has cut or added to {}, so nothing more is acknowledged; start again",
                path_);
}

void AppendFile::keep() {
  kept_size_ = size_;
  made_ = false;
}

void AppendFile::undo() {
  struct stat status{};
  // If another program has shortened the file, truncating to the kept size would pad it with zeros.
  if (fstat(descriptor_, &status) != 0 || static_cast<std::uint64_t>(status.st_size) != size_) return;
  if (size_ != kept_size_ && ftruncate(descriptor_, static_cast<off_t>(kept_size_)) == 0) size_ = kept_size_;
}

void AppendFile::trim(std::uint64_t size) {
  if (size != size_ && ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("trim");
  size_ = kept_size_ = size;
}

void AppendFile::fail(std::string_view action) const {
  throw Error("cannot {} {}: {}", action, path_, std::strerror(errno));
}

}  // namespace mdctrig
