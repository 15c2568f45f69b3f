#include <algorithm>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

EventWriter::EventWriter(const std::string& path, const ResultPaths& results)
    : format_(event_format(path)), file_(path) {
  results.require_csv();
  for (const TableInfo& table : table_infos)
    if (const std::string& csv = results[table.table]; !csv.empty())
      results_.try_emplace(table.table, csv).first->second.write(result_csv_header(table.table));
}

void EventWriter::write(const Frame& frame) {
  if (frame.header.chamber != chamber_.value_or(frame.header.chamber))
    throw Error("cannot write {}: the events are of two chambers, and a file holds one", file_.path());
  chamber_ = frame.header.chamber;
  if (format_ == EventFormat::hits)
    file_.write(frame.bytes);
  else
    write_rows(frame);
  for (auto& [table, file] : results_) {
    text_.clear();
    for (std::size_t event = 0; event < frame.header.events; ++event)
      append_result_rows(frame, table, event, text_);
    file.write(text_);
  }
}

void EventWriter::write_rows(const Frame& frame) {
  const auto refuse = [&](const std::string& objection) {
    if (!objection.empty()) throw Error("cannot write {}: {}", file_.path(), objection);
  };
  text_.assign(columns_ ? "" : columns_.emplace(HitCsvColumns::of(frame)).header());
  refuse(objection_to_hit_rows(frame, *columns_));
  if (std::ranges::all_of(results_, [](const auto& one) { return one.first == Table::events; }))
    refuse(objection_to_hits_alone(frame));
  for (std::size_t event = 0; event < frame.header.events; ++event) {
    if (frame.wires_of(event).empty())
      ++events_without_rows_;
    else if (!events_.insert(frame.header.run, frame.numbers[event]))
      refuse(objection_to_repeat(frame, event));
    append_hit_rows(frame, event, *columns_, text_);
  }
  file_.write(text_);
}

void EventWriter::commit() {
  if (format_ == EventFormat::csv && !columns_) file_.write(HitCsvColumns().header());
  // Flush first, so that a full disk is noticed before any file is replaced.
  for (auto& [table, file] : results_) file.flush();
  file_.commit();
  for (auto& [table, file] : results_) file.commit();
}

}  // namespace mdctrig
