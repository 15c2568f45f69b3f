#include "mdctrig/io/file.hpp"

#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "mdctrig/io/error.hpp"

namespace mdctrig {

namespace fs = std::filesystem;

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         strncasecmp(path.data() + path.size() - extension.size(), extension.data(), extension.size()) == 0;
}

File::File(const std::string& path, const char* mode) : File(path, path, mode) {}

File::File(std::string path, const std::string& location, const char* mode)
    : path_(std::move(path)), stream_(std::fopen(location.c_str(), mode), std::fclose) {
  if (!stream_) fail("open");
}

void File::fail(std::string_view action) const {
  throw Error("cannot {} {}: {}", action, path_, std::strerror(errno));
}

std::size_t File::read(std::span<std::byte> into) {
  if (into.empty()) return 0;
  const std::size_t count = std::fread(into.data(), 1, into.size(), stream_.get());
  if (std::ferror(stream_.get()) != 0) fail("read");
  return count;
}

void File::write(ByteView bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, stream_.get()) != 1) fail("write");
}

void File::flush() {
  if (std::fflush(stream_.get()) != 0) fail("write");
}

void File::sync() {
  flush();
  is_synced_ = true;
  if (fdatasync(descriptor()) != 0 && errno != EINVAL) fail("write");  // A pipe has no disk to wait for.
}

int File::descriptor() const { return fileno(stream_.get()); }

void File::seek(std::uint64_t offset) {
  if (fseeko(stream_.get(), static_cast<off_t>(offset), SEEK_SET) != 0) fail("go back in");
}

std::string follow_links(const std::string& path) {
  constexpr int max_links = 40;  // Linux's limit. A loop of links is reported when the result is opened.
  std::error_code ignored;
  fs::path target = path;
  for (int links = 0; links < max_links && fs::is_symlink(target, ignored); ++links)
    target = target.parent_path() / fs::read_symlink(target, ignored);
  return target;
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  if (fs::exists(a, ignored)) return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
  const fs::path place = fs::weakly_canonical(fs::absolute(follow_links(a), ignored), ignored);
  return !place.empty() && place == fs::weakly_canonical(fs::absolute(follow_links(b), ignored), ignored);
}

void sync_folder_of(const std::string& path) {
  const std::string folder = fs::absolute(follow_links(path)).parent_path();
  if (access(folder.c_str(), R_OK) != 0) return sync();  // An unreadable folder cannot be synced alone.
  const File opened(folder, "re");
  if (fsync(opened.descriptor()) != 0 && errno != EINVAL)
    throw Error("cannot write {}: {}", folder, std::strerror(errno));
}

Bytes read_file(const std::string& path, std::size_t limit) {
  Bytes bytes(limit + 1);
  bytes.resize(File(path, "re").read(bytes));
  if (bytes.size() > limit) throw Error("{} is larger than the limit of {} bytes", path, limit);
  return bytes;
}

}  // namespace mdctrig
