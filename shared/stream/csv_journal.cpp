#include "mdctrig/stream/csv_journal.hpp"

#include <cstring>
#include <optional>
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
  std::optional<std::uint64_t> torn;
  for (std::uint64_t offset = 0; offset < file_.size();) {
    const ByteView entries = file_.read(offset, 4096 * sizeof(Entry));
    for (std::size_t at = 0; at < entries.size(); at += sizeof(Entry), offset += sizeof(Entry)) {
      Entry entry;
      std::memcpy(&entry, &entries[at], sizeof entry);
      if (entry == checkpoint_entry) {
        torn.reset();  // Rows before it that differ have been edited, and are not ours to take back.
      } else if (torn || entry == Entry{}) {
        continue;  // A power cut can leave zeros.
      } else if (entry.offset <= csv.size() && hash(csv.read(entry.offset, entry.size)) == entry.hash) {
        stored({.source = entry.source,
                .sequence = entry.sequence,
                .lowest_pending = entry.lowest_pending,
                .chamber = entry.chamber});
      } else {
        torn = entry.offset;
      }
    }
  }
  return std::min(torn.value_or(csv.size()), csv.size());
}

void CsvJournal::add(const FrameHeader& frame, std::uint64_t offset, std::string_view rows) {
  pending_.push_back({frame.source, frame.sequence, frame.lowest_pending, frame.chamber, offset, rows.size(),
                      hash(std::as_bytes(std::span(rows)))});
}

void CsvJournal::write_ahead() {
  if (file_.size() == 0) checkpoint();
  const std::vector<Entry> entries = std::exchange(pending_, {});
  file_.write(std::as_bytes(std::span(entries)));
  file_.sync();
}

void CsvJournal::checkpoint() { file_.write(std::as_bytes(std::span(&checkpoint_entry, 1))); }

}  // namespace mdctrig
