#include "decision_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/io/file.hpp"
#include "mdctrig/link/protocol.hpp"

namespace mdctrig::daemon {
namespace {

namespace fs = std::filesystem;

constexpr std::array file_names{"library.tpl", "conditions.csv", "menu.csv"};

bool is_hash(const std::string& name) {
  return name.size() == 16 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

void write_unless_there(const fs::path& path, ByteView bytes) {
  std::error_code missing;
  if (fs::file_size(path, missing) == bytes.size() &&
      std::ranges::equal(read_file(path, bytes.size()), bytes))
    return;
  AtomicFile file(path);
  file.write(bytes);
  file.sync();
  file.commit();
}

}  // namespace

void DecisionStore::keep(std::uint64_t decision, ByteView library, ByteView conditions, ByteView menu) const {
  const fs::path folder = path_ / fmt::format("{:016x}", decision);
  const bool is_new = fs::create_directories(folder);
  write_unless_there(folder / file_names[0], library);
  write_unless_there(folder / file_names[1],
                     conditions.empty() ? link::text_bytes(conditions_csv({})) : conditions);
  if (!menu.empty()) write_unless_there(folder / file_names[2], menu);
  fs::last_write_time(folder, fs::file_time_type::clock::now());
  if (is_new) trim(folder);
}

/// Removes the oldest decisions. It counts what is on the disk, so that the bounds hold across restarts.
void DecisionStore::trim(const fs::path& newest) const {
  std::error_code ignored;  // Another daemon may be trimming the same folder.
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (!is_hash(entry.path().filename()) || !fs::is_directory(entry.symlink_status(ignored))) continue;
    // `newest` sorts first even if the clock has been set back.
    newest_first.emplace(entry == newest ? fs::file_time_type::max() : entry.last_write_time(ignored), entry);
  }
  Bounds used{0, 0};
  for (const auto& [time, folder] : newest_first) {
    for (const char* name : file_names) {
      const std::uintmax_t size = fs::file_size(folder / name, ignored);
      if (!ignored) used.bytes += size;
    }
    ++used.decisions;
    if (folder == newest || (used.decisions <= bounds_.decisions && used.bytes <= bounds_.bytes)) continue;
    for (const char* name : file_names) fs::remove(folder / name, ignored);
    fs::remove(folder, ignored);  // Fails, as it should, if someone has put other files there.
  }
}

}  // namespace mdctrig::daemon
