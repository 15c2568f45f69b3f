#include "mdctrig/stream/csv_journal.hpp"

#include <sys/stat.h>

#include <cstring>
#include <utility>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig {

CsvJournal::CsvJournal(const std::string& csv_path, const AppendOptions& options)
    : file_(csv_path + ".journal", options) {
  if (!as_text(std::as_bytes(std::span(&checkpoint_entry, 1)))
           .starts_with(as_text(file_.read(0, sizeof(Entry)))))
    throw Error("cannot append to {}: {} is in the way of its journal; move it", csv_path, file_.path());
}

std::uint64_t CsvJournal::recover(AppendFile& csv, const FrameVisitor& stored) {
  // The journal of a CSV that has been removed is of no use.
  file_.trim(csv.size() == 0 ? 0 : file_.size() / sizeof(Entry) * sizeof(Entry));
  if (struct stat status{}; fstat(csv.descriptor(), &status) == 0) inode_ = status.st_ino;
  Entry torn{};                // The first entry since the last checkpoint whose rows are not there.
  std::uint64_t torn_at = 0;   // Its place, or 0 if there is none.
  std::uint64_t open_end = 0;  // Of the rows of all entries since then.
  bool last_checkpoint_holds = true;
  for (std::uint64_t offset = 0; offset < file_.size();) {
    const ByteView entries = file_.read(offset, 4096 * sizeof(Entry));
    for (std::size_t at = 0; at < entries.size(); at += sizeof(Entry), offset += sizeof(Entry)) {
      Entry entry;
      std::memcpy(&entry, &entries[at], sizeof entry);
      if (entry == Entry{}) continue;  // A power cut can leave zeros.
      if (entry == checkpoint_entry) {
        // Rows before it that differ have been edited, and are not ours to take back.
        last_checkpoint_holds = torn_at == 0;
        torn_at = 0;
        open_end = 0;
        continue;
      }
      open_end = std::max(open_end, entry.offset + entry.size);
      if (torn_at != 0) continue;
      if (entry.offset <= csv.size() && hash(csv.read(entry.offset, entry.size)) == entry.hash) {
        stored({.source = entry.source,
                .sequence = entry.sequence,
                .lowest_pending = entry.lowest_pending,
                .chamber = entry.chamber});
      } else {
        torn = entry;
        torn_at = offset;
      }
    }
  }
  whole_size_ = torn_at != 0 ? torn_at : file_.size();
  if (torn_at == 0 || torn.offset >= csv.size()) return csv.size();
  if (!last_checkpoint_holds || torn.inode != inode_ || csv.size() > open_end)
    throw Error(
        "cannot append to {}: it has been changed since a write to it was cut short; check its last rows, "
        "and delete {}",
        csv.path(), file_.path());
  return torn.offset;
}

void CsvJournal::close_recovery() {
  file_.trim(whole_size_);
  if (whole_size_ == 0) return;
  checkpoint();
  file_.keep();
}

bool CsvJournal::ends_with_checkpoint() {
  return file_.size() >= sizeof(Entry) &&
         std::memcmp(file_.read(file_.size() - sizeof(Entry), sizeof(Entry)).data(), &checkpoint_entry,
                     sizeof(Entry)) == 0;
}

void CsvJournal::add(const FrameHeader& frame, std::uint64_t offset, std::string_view rows) {
  pending_.push_back({frame.source, frame.sequence, frame.lowest_pending, frame.chamber, inode_, offset,
                      rows.size(), hash(std::as_bytes(std::span(rows)))});
}

void CsvJournal::write_ahead() {
  if (file_.size() == 0) checkpoint();
  const std::vector<Entry> entries = std::exchange(pending_, {});
  file_.write(std::as_bytes(std::span(entries)));
  file_.sync();
}

void CsvJournal::checkpoint() { file_.write(std::as_bytes(std::span(&checkpoint_entry, 1))); }

}  // namespace mdctrig
