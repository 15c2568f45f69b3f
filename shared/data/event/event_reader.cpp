#include <algorithm>
#include <utility>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/filtered_mark.hpp"
#include "mdctrig/event/hit_table.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

EventFormat event_format(const std::string& path) {
  if (has_extension(path, ".hits")) return EventFormat::hits;
  if (has_extension(path, ".csv")) return EventFormat::csv;
  const auto is = [&](std::string_view extension) { return has_extension(path, extension); };
  throw Error("{}: an event file's name must end in .hits or .csv{}", path,
              is(".gz") || is(".xz") || is(".zst") || is(".bz2")
                  ? "; compressed files are neither read nor written, so unpack it first"
              : is(".root") ? "; `mdctrig-root` converts ROOT files"
                            : "");
}

void ReadOptions::refuse_table_options(std::string_view input) const {
  if (table != TableOptions())
    throw Error(
        "--column, --bit-field, --count-from-1 and --scale are for tables, and would have no effect on {}; "
        "leave them out",
        input);
}

ReadOptions ReadOptions::for_one_of(std::span<const std::string> paths, const std::string& path) const {
  const auto is_table = [](const std::string& one) { return has_extension(one, ".csv"); };
  ReadOptions own = *this;
  if (!is_table(path) && std::ranges::any_of(paths, is_table)) own.table = {};
  return own;
}

void apply_read_rules(std::span<std::byte> bytes, const ReadOptions& options, const std::string& source) {
  const Frame frame = view_frame(bytes);
  if (options.as_raw && frame.header.decision != 0) {
    if (frame.has(content::hits_omitted) && frame.is_filtered())
      throw Error("{} has {} only, and so no hits to take as raw; give the trigger's input", source,
                  result_table_names(frame.header.content));
    FrameHeader header = frame.header;
    header.decision = 0;
    restamp(bytes, header);
  } else if (options.needs_raw && frame.is_filtered()) {
    throw Error(
        "{} is the trigger's output, not raw events, by its `decision`; give its input, or the events that "
        "went on whole, which `mdctrig convert --flag passthrough` selects{}",
        source,
        has_extension(source, ".hits")
            ? ""
            : "; if a column of that name means something else, give --column decision=");
  }
  if (!frame.has(content::track)) return;
  if (options.background_tracks)
    options.background_tracks->apply(bytes);
  else if (options.reads_truth)
    refuse_negative_tracks(frame, source);
}

EventReader::EventReader(const std::string& path, const Chamber& chamber, ReadOptions options)
    : name_(path), options_(std::move(options)), chamber_(chamber) {
  open();
}

EventReader::EventReader(const ArrayTable& table, const Chamber& chamber, ReadOptions options)
    : name_(table.name), options_(std::move(options)), chamber_(chamber) {
  check_named_chamber();
  table_ = std::make_unique<HitTable>(table, chamber, options_, chamber_is_named());
}

EventReader::EventReader(const std::string& path, ReadOptions options)
    : name_(path), options_(std::move(options)) {
  if (options_.named_chamber || event_format(path) == EventFormat::csv) chamber_ = options_.chamber();
  open();
}

EventReader::EventReader(const std::string& path)
    : name_(path), options_{.needs_raw = false}, file_(std::in_place, path) {}

EventReader::EventReader(EventReader&&) noexcept = default;
EventReader::~EventReader() = default;

void EventReader::open() {
  check_named_chamber();
  if (event_format(name_) == EventFormat::hits) {
    options_.refuse_table_options(name_);
    file_.emplace(name_);
    return;
  }
  table_ = std::make_unique<HitTable>(name_, *chamber_, options_, chamber_is_named());
  if (is_marked_filtered(name_)) table_decision_ = unknown_decision;
}

/// Whether the user chose the chamber. Any chamber other than the built-in STCF came from a geometry table,
/// so it counts as chosen.
bool EventReader::chamber_is_named() const {
  return options_.named_chamber || chamber_->name() != stcf_chamber().name();
}

void EventReader::check_named_chamber() const {
  if (options_.named_chamber && options_.named_chamber->grid_hash() != chamber_->grid_hash())
    throw Error("--geometry is {}, but the library is for {}; give a --library for that chamber",
                options_.named_chamber->describe(), chamber_->describe());
}

bool EventReader::read(Bytes& buffer) {
  const std::size_t start = buffer.size();
  if (!(file_ ? read_stored(buffer) : table_->read(buffer, table_decision_))) return false;
  const std::span frame = std::span(buffer).subspan(start);
  apply_read_rules(frame, options_, name_);
  if (!std::exchange(has_read_, true) && chamber_ && options_.reads_truth && !options_.background_tracks)
    refuse_track_0_that_is_a_track(view_frame(frame), *chamber_, name_);
  return true;
}

std::optional<Frame> EventReader::next() {
  current_.clear();
  return read(current_) ? std::optional(view_frame(current_)) : std::nullopt;
}

bool EventReader::read_stored(Bytes& buffer) {
  const std::size_t start = buffer.size();
  std::expected<bool, FrameFault> found;
  while (!(found = file_->read(buffer))) skip_damage(found.error());
  if (!*found) return false;
  const Frame frame = view_frame(ByteView(buffer).subspan(start));
  if (chamber_ && frame.header.chamber != chamber_->id())
    throw Error("{}: the frame at byte {} is of another chamber than {}; check the --geometry or --library",
                name_, file_->offset(), chamber_->describe());
  last_event_ = {frame.header.run, frame.numbers.back()};
  return true;
}

void EventReader::skip_damage(FrameFault fault) {
  if (!options_.salvage) file_->refuse(fault);
  file_->refuse_other_kind();
  const std::optional<FrameHeader>& header = file_->header();
  const std::uint64_t end = file_->skip_damage();
  if (!last_event_ && file_->is_at_end())
    throw Error("{} has no whole frame, so there is nothing to salvage", name_);
  const bool is_one_frame = header && end <= file_->offset() + header->size;
  options_.salvage(fmt::format(
      "{}: {} missing {}: the frame at byte {} {}, and {} bytes were skipped", name_,
      is_one_frame ? fmt::format("{} events of run {} are", header->events, header->run)
                   : "an unknown number of events is",
      last_event_ ? fmt::format("after event {} of run {}", last_event_->second, last_event_->first)
                  : "at the start",
      file_->offset(), describe(fault), end - file_->offset()));
}

}  // namespace mdctrig
