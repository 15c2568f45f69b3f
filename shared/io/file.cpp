#include "mdctrig/io/file.hpp"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <random>

#include "mdctrig/io/error.hpp"

namespace mdctrig {

namespace fs = std::filesystem;

namespace {

/// The paths of unfinished AtomicFiles, where a signal handler can read them. No command has more at once.
std::array<std::atomic<const char*>, 4> drafts;

void replace_draft(const char* before, const char* after) {
  for (auto& slot : drafts) {
    if (const char* expected = before; slot.compare_exchange_strong(expected, after)) return;
  }
}

void remove_drafts_and_die(int signal) {
  for (const auto& slot : drafts) {
    if (const char* location = slot) unlink(location);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void remove_drafts_on_interrupt() {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    // nohup, and a script's background jobs, ignore some of these.
    if (std::signal(signal, remove_drafts_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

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
  if (fdatasync(descriptor()) != 0 && errno != EINVAL) fail("write");  // A pipe has no disk to wait for.
}

int File::descriptor() const { return fileno(stream_.get()); }

/// Where the bytes go until they are whole. Removed unless it was renamed.
struct AtomicFile::Draft {
  explicit Draft(const std::string& path) {
    std::error_code ignored;  // Whatever is wrong with the path, opening it says so.
    target = fs::weakly_canonical(path, ignored);
    if (target.empty()) target = path;
    // Renaming onto a pipe or a device would destroy it, so those are written in place.
    replaces = fs::exists(target, ignored);
    in_place = replaces && !fs::is_regular_file(target, ignored);
    location =
        in_place ? target.string() : fmt::format("{}.{:08x}.part", target.string(), std::random_device()());
    if (!in_place) replace_draft(nullptr, location.c_str());
  }
  ~Draft() {
    if (!in_place) std::remove(location.c_str());
    replace_draft(location.c_str(), nullptr);
  }

  fs::path target;
  std::string location;
  bool replaces;
  bool in_place;
};

AtomicFile::AtomicFile(const std::string& path) : AtomicFile(path, std::make_shared<Draft>(path)) {}

AtomicFile::AtomicFile(const std::string& path, std::shared_ptr<Draft> draft)
    : File(path, draft->location, draft->in_place ? "we" : "wxe"), draft_(std::move(draft)) {}

void AtomicFile::write(ByteView bytes) {
  written_ += bytes.size();
  // Not when it replaces one: ext4 makes that rename safe against power loss only if no blocks were reserved.
  if (written_ > reserved_ && !draft_->replaces) {
    const std::size_t step = bytes.size() + std::min<std::size_t>(written_, 32 << 20);
    fallocate(descriptor(), FALLOC_FL_KEEP_SIZE, reserved_,
              step);  // Only a hint: a failure shows in the write.
    reserved_ += step;
  }
  File::write(bytes);
}

void AtomicFile::commit() {
  flush();
  // Gives back the blocks past the end.
  if (!draft_->in_place && ftruncate(descriptor(), lseek(descriptor(), 0, SEEK_END)) != 0) fail("write");
  if (std::fclose(stream_.release()) != 0) fail("write");
  if (draft_->in_place) return;
  std::error_code ignored;
  if (const auto old = fs::status(draft_->target, ignored); fs::exists(old))
    fs::permissions(draft_->location, old.permissions(), ignored);
  if (std::rename(draft_->location.c_str(), draft_->target.c_str()) != 0) fail("replace");
}

Bytes read_file(const std::string& path, std::size_t limit) {
  Bytes bytes(limit + 1);
  bytes.resize(File(path, "re").read(bytes));
  if (bytes.size() > limit) throw Error("{} is larger than the limit of {} bytes", path, limit);
  return bytes;
}

}  // namespace mdctrig
