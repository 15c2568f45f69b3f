#include "mdctrig/recording/csv_journal.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig {

CsvJournal::CsvJournal(AppendFile& csv, AppendOptions options) : csv_(csv), options_(std::move(options)) {
  // This process has locked the CSV. So if another process holds a journal of this name, that process's CSV
  // has been moved, and its journal may be displaced.
  options_.displace = true;
  file_ = open_beside(csv.path());
}

std::unique_ptr<AppendFile> CsvJournal::open_beside(const std::string& csv_path) const {
  auto file = std::make_unique<AppendFile>(csv_path + ".journal", options_);
  if (!as_text(std::as_bytes(std::span(&checkpoint_entry, 1)))
           .starts_with(as_text(file->read(0, sizeof(Entry)))))
    throw Error("cannot append to {}: {} is in the way of its journal; move it", csv_path, file->path());
  return file;
}

void CsvJournal::follow_csv() try {
  csv_.require_name();
  const std::string location = csv_.location();
  if (location == std::exchange(csv_location_, location) || file_->location() == location + ".journal")
    return;
  auto moved = open_beside(location);
  moved->trim(0);
  while (moved->size() < file_->size()) moved->write(file_->read(moved->size(), 1 << 20));
  moved->keep();
  unlink(file_->location().c_str());
  file_ = std::move(moved);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the rows are safe without a journal beside them
}

std::uint64_t CsvJournal::recover(const FrameVisitor& stored, const FramePredicate& lacking) {
  // The journal of a CSV that has been removed is of no use.
  file_->trim(csv_.size() == 0 ? 0 : file_->size() / sizeof(Entry) * sizeof(Entry));
  if (struct stat status{}; fstat(csv_.descriptor(), &status) == 0) inode_ = status.st_ino;
  std::uint64_t open_from = file_->size();  // Just after the last checkpoint.
  while (open_from != 0 && !is_checkpoint_at(open_from - sizeof(Entry))) open_from -= sizeof(Entry);
  std::uint64_t torn_at = 0;  // The journal offset of the first torn entry since the last checkpoint, or 0.
  Entry torn{};               // The first entry at or after `torn_at` that has rows.
  // The CSV offset at which the rows of the entries since the last checkpoint end.
  std::uint64_t open_end = 0;
  bool last_checkpoint_holds = true;
  for (std::uint64_t offset = 0; offset < file_->size();) {
    const ByteView entries = file_->read(offset, 4096 * sizeof(Entry));
    for (std::size_t at = 0; at < entries.size(); at += sizeof(Entry), offset += sizeof(Entry)) {
      Entry entry;
      std::memcpy(&entry, &entries[at], sizeof entry);
      if (entry == Entry{}) continue;  // A power cut can leave zeros.
      if (entry == checkpoint_entry) {
        // Rows before a checkpoint were written completely. If they no longer match, a user has edited them,
        // so they must not be trimmed.
        last_checkpoint_holds = torn_at == 0;
        torn_at = 0;
        open_end = 0;
        continue;
      }
      open_end = std::max(open_end, entry.offset + entry.size);
      if (torn_at != 0) {
        if (torn.size == 0) torn = entry;
        continue;
      }
      const FrameHeader frame{.source = entry.source,
                              .sequence = entry.sequence,
                              .lowest_pending = entry.lowest_pending,
                              .chamber = entry.chamber};
      if (entry.offset <= csv_.size() && hash(csv_.read(entry.offset, entry.size)) == entry.hash &&
          (offset < open_from || !lacking(frame))) {
        stored(frame);
      } else {
        torn = entry;
        torn_at = offset;
      }
    }
  }
  whole_size_ = torn_at != 0 ? torn_at : file_->size();
  if (torn_at == 0 || torn.size == 0 || torn.offset >= csv_.size()) return csv_.size();
  if (!last_checkpoint_holds || torn.inode != inode_ || csv_.size() > open_end)
    throw Error(
        "cannot append to {}: it has been changed since a write to it was cut short; check its last rows, "
        "and delete {}",
        csv_.path(), file_->path());
  return torn.offset;
}

void CsvJournal::close_recovery() {
  file_->trim(whole_size_);
  if (whole_size_ == 0) return;
  checkpoint();
  file_->keep();
}

bool CsvJournal::is_checkpoint_at(std::uint64_t offset) {
  return std::memcmp(file_->read(offset, sizeof(Entry)).data(), &checkpoint_entry, sizeof(Entry)) == 0;
}

bool CsvJournal::ends_with_checkpoint() {
  return file_->size() >= sizeof(Entry) && is_checkpoint_at(file_->size() - sizeof(Entry));
}

void CsvJournal::add(const FrameHeader& frame, std::uint64_t offset, std::string_view rows) {
  pending_.push_back({frame.source, frame.sequence, frame.lowest_pending, frame.chamber, inode_, offset,
                      rows.size(), hash(std::as_bytes(std::span(rows)))});
}

void CsvJournal::write_ahead() {
  follow_csv();
  if (file_->size() == 0) checkpoint();
  const std::vector<Entry> entries = std::exchange(pending_, {});
  file_->write(std::as_bytes(std::span(entries)));
  file_->sync();
}

void CsvJournal::checkpoint() { file_->write(std::as_bytes(std::span(&checkpoint_entry, 1))); }

}  // namespace mdctrig
