#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <random>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig {
namespace {

/// The temporary paths of unfinished AtomicFiles, stored where a signal handler can read them. No command
/// writes more than four at once.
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

/// Throws if an AppendFile has locked the file. The check closes the file at once, because NFS renames an
/// open file before replacing it, and other hosts would briefly find nothing at the path.
void refuse_if_appended_to(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) return;
  const File file(path, "re");
  if (flock(file.descriptor(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error("cannot replace {}: a receiver is writing to it; stop that, or choose another name", path);
}

}  // namespace

void remove_drafts_on_interrupt() {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    // A signal that is ignored, as under nohup or in a script's background job, stays ignored.
    if (std::signal(signal, remove_drafts_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

/// The temporary file that takes the bytes until `commit` renames it. It is removed if that never happens.
struct AtomicFile::Draft {
  explicit Draft(const std::string& path) : target(follow_links(path)) {
    std::error_code ignored;  // Any problem with the path is reported when the file is opened.
    replaces = std::filesystem::exists(target, ignored) || std::filesystem::exists(path, ignored);
    // Renaming onto a pipe or a device would destroy it, so both are written in place. A loop of symbolic
    // links is opened in place too, so that the open reports it.
    in_place = replaces ? !std::filesystem::is_regular_file(path, ignored)
                        : std::filesystem::is_symlink(target, ignored);
    if (replaces && !in_place) refuse_if_appended_to(path);
    location = in_place ? path : fmt::format("{}.{:08x}.part", target, std::random_device()());
    if (!in_place) replace_draft(nullptr, location.c_str());
  }
  ~Draft() {
    if (!in_place) std::remove(location.c_str());
    replace_draft(location.c_str(), nullptr);
  }

  std::string target;
  std::string location;
  bool replaces;
  bool in_place;
};

AtomicFile::AtomicFile(const std::string& path) : AtomicFile(path, std::make_shared<Draft>(path)) {}

AtomicFile::AtomicFile(const std::string& path, std::shared_ptr<Draft> draft)
    : File(path, draft->location, draft->in_place ? "we" : "wxe"), draft_(std::move(draft)) {
  struct stat old{};
  if (draft_->in_place || stat(path.c_str(), &old) != 0) return;
  // Copy the old file's owner and group if we may: only root can set the owner, and only a member the group.
  // If the group cannot be kept, the new group gets the same rights as everyone else.
  constexpr auto same_owner = static_cast<uid_t>(-1);
  const bool keeps_group =
      fchown(descriptor(), old.st_uid, old.st_gid) == 0 || fchown(descriptor(), same_owner, old.st_gid) == 0;
  const mode_t others_as_group = (old.st_mode & S_IRWXO) << 3;
  fchmod(descriptor(), keeps_group ? old.st_mode : (old.st_mode & ~S_IRWXG) | others_as_group);
}

void AtomicFile::write(ByteView bytes) {
  written_ += bytes.size();
  if (written_ > reserved_) {
    const std::size_t step = bytes.size() + std::min<std::size_t>(written_, 32 << 20);
    // Reserving is only an optimisation. If the disk is full, the write reports it.
    fallocate(descriptor(), FALLOC_FL_KEEP_SIZE, reserved_, step);
    reserved_ += step;
  }
  File::write(bytes);
}

void AtomicFile::commit() {
  flush();
  // Frees the blocks that were reserved past the end.
  if (!draft_->in_place && ftruncate(descriptor(), lseek(descriptor(), 0, SEEK_END)) != 0) fail("write");
  // Without a sync before the rename, a power cut could lose both the old contents and the new.
  const bool durable = draft_->replaces || is_synced_;
  if (durable) sync();
  if (std::fclose(stream_.release()) != 0) fail("write");
  if (draft_->in_place) return;
  refuse_if_appended_to(path());
  if (std::rename(draft_->location.c_str(), draft_->target.c_str()) != 0) fail("replace");
  if (durable) sync_folder_of(draft_->target);
}

}  // namespace mdctrig
