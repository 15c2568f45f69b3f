// Appends to a CSV of hits, or of a result table.
#include <algorithm>
#include <utility>

#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/recording/sink.hpp"
#include "mdctrig/recording/stored_events.hpp"

namespace mdctrig {
namespace {

constexpr std::size_t longest_row = 1024;

class CsvSink : public Sink {
 public:
  CsvSink(const std::string& path, const AppendOptions& options) : file_(path, options) {
    if (file_.is_regular()) journal_.emplace(file_, options);
  }

  void commit() override {
    if (journal_) journal_->write_ahead();
    file_.write(text_);
    file_.sync();
    file_.require_name();
  }

  void checkpoint() override {
    if (journal_) journal_->checkpoint();
  }

  void settle(bool keep) override {
    text_.clear();
    keep ? file_.keep() : file_.undo();
    if (journal_) keep ? journal_->file().keep() : journal_->file().undo();
  }

 protected:
  /// Prepares an existing file for appending, and trims an interrupted write. `accept` receives the file's
  /// header and its size after trimming. If `accept` throws, the file stays unchanged. A file that has only a
  /// header, as a run without events leaves it, gets a new header with its first rows.
  void resume(const std::function<void(std::string_view, std::uint64_t)>& accept, const FrameVisitor& stored,
              const FramePredicate& lacking, std::vector<std::string>& notes) try {
    if (!journal_) return;
    const std::string_view start = as_text(file_.read(0, longest_row));
    const std::string header(start.substr(0, start.find('\n') + 1));
    // An editor may save a file without its last line ending.
    if (const std::string row = last_open_row(file_.size());
        journal_->ends_with_checkpoint() && !row.empty() && !row.ends_with(',') &&
        std::ranges::count(row, ',') == std::ranges::count(header, ','))
      file_.write("\n");

    std::uint64_t whole = journal_->recover(stored, lacking);
    // A file that lost its journal can still be cut back to its last whole row.
    const std::string torn_row = last_open_row(whole);
    if (whole != 0) accept(header, whole -= torn_row.size());
    if (whole != file_.size())
      notes.push_back(fmt::format("{}: trimmed {} bytes of rows whose writing was cut short{}", file_.path(),
                                  file_.size() - whole, torn_row.empty() ? "" : ": " + printable(torn_row)));
    file_.trim(whole);
    if (whole != size_found_) file_.sync();
    journal_->close_recovery();
    has_rows_ = whole > header.size();
    if (has_rows_) notes.push_back(fmt::format("{}: appending to the rows that it has", file_.path()));
  } catch (...) {
    file_.undo();
    throw;
  }

  [[noreturn]] void refuse_header() const {
    throw Error(
        "cannot append to {}: its first line is not the header that `receive` writes; choose another name",
        file_.path());
  }

  void add_rows(const Frame& frame, std::string_view header, std::string_view rows) {
    const std::size_t start = text_.size();
    if (!rows.empty() && !std::exchange(has_rows_, true)) {
      if (file_.size() != 0) file_.trim(0);
      text_ += header;
    }
    text_ += rows;
    if (journal_)
      journal_->add(frame.header, rows.empty() ? 0 : file_.size() + start,
                    std::string_view(text_).substr(start));
  }

  void finish_with(std::string_view header) {
    if (file_.size() == 0) file_.write(header);
    file_.keep();
  }

  AppendFile file_;
  bool has_rows_ = false;
  std::string rows_;  ///< The rows of the frame that is being added.

 private:
  /// What follows the last line ending before `end`.
  std::string last_open_row(std::uint64_t end) {
    const std::uint64_t from = end - std::min<std::uint64_t>(end, longest_row);
    const std::string_view text = as_text(file_.read(from, end - from));
    if (from != 0 && !text.contains('\n'))
      throw Error("cannot append to {}: it does not end with a row", file_.path());
    return std::string(text.substr(text.rfind('\n') + 1));
  }

  std::uint64_t size_found_ = file_.size();
  std::optional<CsvJournal> journal_;
  std::string text_;  ///< The text that the next `commit` writes.
};

class HitCsvSink final : public CsvSink {
 public:
  HitCsvSink(const std::string& path, const AppendOptions& options, const FrameVisitor& stored,
             std::vector<std::string>& notes)
      : CsvSink(path, options) {
    const auto accept = [&](std::string_view header, std::uint64_t size) {
      if (!HitCsvColumns::of(header)) refuse_header();
      if (size > header.size()) columns_ = HitCsvColumns::of(header);
      events_.scan(file_, header.size(), size);
    };
    resume(accept, stored, [](const FrameHeader&) { return false; }, notes);
  }

  std::optional<Objection> objection(const Frame& frame, std::vector<bool>& repeated) override {
    const HitCsvColumns columns = frame.header.hits != 0 && columns_ ? *columns_ : HitCsvColumns::of(frame);
    if (std::string objection = objection_to_hit_rows(frame, columns); !objection.empty())
      return Objection{objection};
    rows_.clear();
    ends_.clear();
    NumberSet in_frame;
    for (std::size_t event = 0; event < frame.header.events; ++event) {
      const std::size_t start = rows_.size();
      append_hit_rows(frame, event, columns, rows_);
      const std::string_view rows = std::string_view(rows_).substr(start);
      const auto stored =
          rows.empty() ? 0 : events_.stored_part({frame.header.run, frame.numbers[event]}, rows);
      if (!stored || (!rows.empty() && !in_frame.insert(0, frame.numbers[event])))
        return Objection{objection_to_repeat(frame, event), true};
      repeated[event] = !rows.empty() && stored == rows.size();
      ends_.push_back({start + *stored, rows_.size()});
    }
    return {};
  }

  void add(const Frame& frame, const std::vector<bool>& /*repeated*/) override {
    if (frame.header.hits != 0 && !columns_) columns_ = HitCsvColumns::of(frame);
    new_rows_.clear();
    for (std::size_t event = 0, start = 0; event < frame.header.events; start = ends_[event++].all) {
      const auto [stored, all] = ends_[event];
      if (stored == all) continue;
      events_.add({frame.header.run, frame.numbers[event]},
                  std::string_view(rows_).substr(start, all - start));
      new_rows_.append(rows_, stored, all - stored);
    }
    add_rows(frame, columns_.value_or({}).header(), new_rows_);
  }

  void finish() override { finish_with(HitCsvColumns().header()); }

 private:
  /// Two offsets in `rows_` for one event: the end of the rows that the file already has, and the end of all
  /// the event's rows.
  struct Ends {
    std::size_t stored;
    std::size_t all;
  };

  std::optional<HitCsvColumns> columns_;
  StoredEvents events_;
  std::vector<Ends> ends_;
  std::string new_rows_;
};

class ResultCsvSink final : public CsvSink {
 public:
  ResultCsvSink(Table table, const std::string& path, const AppendOptions& options,
                const FramePredicate& lacking, std::vector<std::string>& notes)
      : CsvSink(path, options), table_(info_of(table)) {
    resume(
        [&](std::string_view header, std::uint64_t /*size*/) {
          if (header != header_) refuse_header();
        },
        [&](const FrameHeader& frame) { found_.insert(frame.source, frame.sequence); }, lacking, notes);
  }

  std::optional<Objection> objection(const Frame& frame, std::vector<bool>& /*repeated*/) override {
    if (frame.has(table_.bit)) return {};
    return Objection{fmt::format("the frames carry no {}; see the daemon's --forward", table_.name)};
  }

  void add(const Frame& frame, const std::vector<bool>& repeated) override {
    // Skip a frame that is sent again after the receiver was killed. If there is no event file, only this
    // sink can recognise such a frame.
    if (frame.header.source != 0 && found_.contains(frame.header.source, frame.header.sequence)) return;
    rows_.clear();
    for (std::size_t event = 0; event < frame.header.events; ++event)
      if (!repeated[event]) append_result_rows(frame, table_.table, event, rows_);
    add_rows(frame, header_, rows_);
  }

  void finish() override { finish_with(header_); }

 private:
  TableInfo table_;
  std::string header_ = result_csv_header(table_.table);
  NumberSet found_;  ///< The frames that the file had at the start.
};

}  // namespace

std::unique_ptr<Sink> open_hit_csv_sink(const std::string& path, const AppendOptions& options,
                                        const FrameVisitor& stored, std::vector<std::string>& notes) {
  return std::make_unique<HitCsvSink>(path, options, stored, notes);
}

std::unique_ptr<Sink> open_result_csv_sink(Table table, const std::string& path, const AppendOptions& options,
                                           const FramePredicate& lacking, std::vector<std::string>& notes) {
  return std::make_unique<ResultCsvSink>(table, path, options, lacking, notes);
}

}  // namespace mdctrig
