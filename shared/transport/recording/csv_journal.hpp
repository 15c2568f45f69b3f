// Records which frames a CSV holds, and at which offsets. The rows themselves show neither. A receiver that
// restarts after being killed needs both, to undo an interrupted write and to recognise a frame that is sent
// again.
#pragma once

#include <memory>
#include <vector>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/io/append_file.hpp"

namespace mdctrig {

using FrameVisitor = std::function<void(const FrameHeader&)>;
using FramePredicate = std::function<bool(const FrameHeader&)>;

/// A write-ahead log beside the CSV. The entries for a write reach the disk before the write starts. A
/// checkpoint follows the entries once all the receiver's files have those frames. So only rows after the
/// last checkpoint can be torn (partly written), or belong to a frame that another file lacks.
class CsvJournal {
 public:
  CsvJournal(AppendFile& csv, AppendOptions options);

  /// Calls `stored` with the identity and chamber of each frame whose rows are in the CSV. Returns the size
  /// to which the CSV must be trimmed to remove a torn write. A frame after the last checkpoint also counts
  /// as torn if `lacking` is true for it. Throws if a write was interrupted and the CSV has been changed
  /// since.
  std::uint64_t recover(const FrameVisitor& stored, const FramePredicate& lacking);
  /// Removes the torn write's entries from the journal. Call this after trimming the CSV.
  void close_recovery();
  /// Whether the last entry is a checkpoint, which shows that no write was under way when the previous
  /// receiver ended.
  bool ends_with_checkpoint();

  /// Queues an entry which says that `rows` are about to be written at `offset` in the CSV.
  void add(const FrameHeader& frame, std::uint64_t offset, std::string_view rows);
  /// Writes the queued entries to disk. If the CSV has been moved, the journal follows it first.
  void write_ahead();
  /// Records that the rows of all earlier entries are on disk.
  void checkpoint();

  AppendFile& file() { return *file_; }

 private:
  struct Entry {
    std::uint64_t source;
    std::uint64_t sequence;
    std::uint64_t lowest_pending;
    std::uint64_t chamber;
    std::uint64_t inode;
    std::uint64_t offset;
    std::uint64_t size;
    std::uint64_t hash;
    bool operator==(const Entry&) const = default;
  };
  /// The entry that marks a checkpoint. Every journal also starts with this entry, which identifies the file:
  /// its first bytes are "MDCJ" and the version, 1.
  static constexpr Entry checkpoint_entry{.source = 0x1'4a43444d, .offset = UINT64_MAX};

  std::unique_ptr<AppendFile> open_beside(const std::string& csv_path) const;
  void follow_csv();
  bool is_checkpoint_at(std::uint64_t offset);

  AppendFile& csv_;
  std::string csv_location_ = csv_.location();
  AppendOptions options_;
  std::unique_ptr<AppendFile> file_;
  std::uint64_t whole_size_ = 0;  ///< The journal's size without the entries of a torn write.
  std::uint64_t inode_ = 0;       ///< The CSV's inode.
  std::vector<Entry> pending_;
};

}  // namespace mdctrig
