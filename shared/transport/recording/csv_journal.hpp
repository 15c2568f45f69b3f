// Which frames a CSV holds, and where. Its rows show neither, and a receiver that was killed needs both: to
// take back a write that was cut short, and to know a frame that is sent again.
#pragma once

#include <memory>
#include <vector>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/io/append_file.hpp"

namespace mdctrig {

using FrameVisitor = std::function<void(const FrameHeader&)>;
using FramePredicate = std::function<bool(const FrameHeader&)>;

/// A write-ahead log beside the CSV. Its entries for a write are on the disk before the write starts, and a
/// checkpoint follows them once the receiver's files all have those frames. So only rows after the last
/// checkpoint can be torn, or be missing from another file.
class CsvJournal {
 public:
  CsvJournal(AppendFile& csv, AppendOptions options);

  /// Shows `stored` the identity and chamber of each frame whose rows the CSV has, and returns the size that
  /// the CSV has without a torn write. A frame after the last checkpoint that is `lacking` counts as torn.
  /// Throws if a write was under way, but the CSV has been changed since.
  std::uint64_t recover(const FrameVisitor& stored, const FramePredicate& lacking);
  /// Forgets the torn write, once the CSV is rid of it.
  void close_recovery();
  /// Whether it knows that no write was under way when the last receiver ended.
  bool ends_with_checkpoint();

  /// Notes that `rows` are about to go to `offset`.
  void add(const FrameHeader& frame, std::uint64_t offset, std::string_view rows);
  /// Puts the notes on the disk, beside the CSV even if that has been moved.
  void write_ahead();
  /// Says that their rows are there too.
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
  /// Also the first entry, by which a journal is known. It starts with "MDCJ" and a version of 1.
  static constexpr Entry checkpoint_entry{.source = 0x1'4a43444d, .offset = UINT64_MAX};

  std::unique_ptr<AppendFile> open_beside(const std::string& csv_path) const;
  void follow_csv();
  bool is_checkpoint_at(std::uint64_t offset);

  AppendFile& csv_;
  std::string csv_location_ = csv_.location();
  AppendOptions options_;
  std::unique_ptr<AppendFile> file_;
  std::uint64_t whole_size_ = 0;  ///< Without the entries of a torn write.
  std::uint64_t inode_ = 0;       ///< Of the CSV.
  std::vector<Entry> pending_;
};

}  // namespace mdctrig
