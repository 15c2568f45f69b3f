#include "reject_folder.hpp"

#include <fmt/format.h>

#include <map>

#include "log.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig::daemon {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_queued_bytes = 16 << 20;

}  // namespace

RejectFolder::RejectFolder(fs::path path) : path_(std::move(path)), log_(link_log("rejects")) {}

void RejectFolder::set_aside(ByteView frame, std::string_view reason) {
  if (queued_bytes_ + frame.size() > max_queued_bytes) return;
  queued_bytes_ += frame.size();
  const bool queued =
      writer_.post([this, copy = Bytes(frame.begin(), frame.end()), reason = std::string(reason)] {
        try {
          write(copy, "rejected-", fmt::format("-{}.frame", reason));
          trim();
        } catch (const std::exception& error) {
          log_.write(link::Severity::warning, fmt::format("cannot set a frame aside: {}", error.what()),
                     link::Clock::now());
        }
        queued_bytes_ -= copy.size();
      });
  if (!queued) queued_bytes_ -= frame.size();
}

std::future<std::string> RejectFolder::save(Bytes frames) {
  return writer_.call([this, frames = std::move(frames)] { return write(frames, "undelivered-", ".hits"); });
}

std::string RejectFolder::write(ByteView bytes, std::string_view prefix, std::string_view suffix) {
  fs::create_directories(path_);
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  AtomicFile file(path_ / fmt::format("{}{}{}", prefix, now.count(), suffix));
  file.write(bytes);
  file.sync();
  file.commit();
  return file.path();
}

/// Removes the oldest rejected frames. It counts what is on the disk, so that the bounds hold across
/// restarts.
void RejectFolder::trim() {
  std::map<fs::path, std::uintmax_t, std::greater<>> newest_first;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (entry.path().filename().string().starts_with("rejected-") && entry.path().extension() == ".frame") {
      newest_first[entry.path()] = entry.file_size();
    }
  }
  std::size_t files = 0;
  std::uintmax_t bytes = 0;
  for (const auto& [file, size] : newest_first) {
    bytes += size;
    if (++files > max_files || bytes > max_bytes) fs::remove(file);
  }
}

}  // namespace mdctrig::daemon
