#include "mdctrig/event/event_csv.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "mdctrig/event/frame_builder.hpp"
#include "mdctrig/io/csv.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

/// Gathers the rows of a hit CSV by event, wherever in the file they are.
class HitTable {
 public:
  HitTable(const std::string& path, const Chamber& chamber) : chamber_(chamber) {
    std::vector<CsvColumn> columns{{"event"}, {"layer"}, {"wire"}, {"run", false}, {"flags", false}};
    for (const HitColumnInfo& column : hit_column_infos) columns.push_back({column.name, false});
    read_csv(path, columns, [this](const CsvRow& row) { add(row); });
    // A CSV does not name its chamber. A stray wire is the trigger's to flag; strays all over are a mistake.
    const auto foreign = std::ranges::count_if(events_, [](const Event& one) { return one.foreign; });
    if (2 * foreign > std::ssize(events_))
      throw Error(
          "{}, {}, which the chamber {} lacks; {} of {} events have such wires, so check the --geometry or "
          "--library",
          path, first_foreign_, chamber.describe(), foreign, events_.size());
  }

  Bytes frames() && {
    Bytes out;
    FrameBuilder builder({.content = content_, .chamber = chamber_.id()});
    for (Event& one : events_)
      builder.add(one.name.first, one.name.second, one.flags, std::exchange(one.hits, {}), out);
    builder.flush(out);
    return out;
  }

 private:
  enum : std::size_t { event, layer, wire, run, flags, first_hit_column };

  using Name = std::pair<std::int64_t, std::uint64_t>;
  struct Event {
    Name name;
    std::uint32_t flags = 0;
    bool foreign = false;
    std::vector<Hit> hits;
  };

  template <class T>
  static T value(const CsvRow& row, std::size_t column) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_same_v<T, std::uint64_t>) {
      return row.unsigned_integer(column);
    } else if constexpr (Limits::is_integer) {
      return row.integer(column, Limits::min(), Limits::max());
    } else {
      const double real = row.real(column);
      if (std::abs(real) > Limits::max()) row.fail(column, "is out of range");
      return real;
    }
  }

  void add(const CsvRow& row) {
    Event& owner = find({row.has(run) ? value<std::int64_t>(row, run) : 0, row.unsigned_integer(event)});
    if (row.has(flags)) owner.flags |= value<std::uint32_t>(row, flags);
    if (owner.hits.size() == max_input_frame_bytes / sizeof(Wire))
      row.fail(event, "has too many hits for a frame of 4 MiB");
    Hit& hit = owner.hits.emplace_back(
        Hit{make_wire(row.integer(layer, 0, max_layers - 1), row.integer(wire, 0, max_wires - 1))});
    std::size_t next = first_hit_column;
    for_each_hit_column(
        [&]<class T>(auto bit, T& field) {
          const std::size_t column = next++;
          if (!row.has(column)) return;
          // Background has no momentum, angle or type, and pandas writes that as nothing.
          const bool may_be_empty = (bit & content::truth & ~content::track) != 0;
          if (!may_be_empty || !row.text(column).empty()) field = value<T>(row, column);
          content_ |= bit;
        },
        hit);

    if (chamber_.has(hit.wire) || (owner.flags & flag::unjudged) != 0) return;
    owner.foreign = true;
    if (first_foreign_.empty())
      first_foreign_ =
          fmt::format("line {}: layer {} wire {}", row.line(), layer_of(hit.wire), number_of(hit.wire));
  }

  Event& find(const Name& name) {
    if (events_.empty() || events_[current_].name != name) {
      const auto [entry, is_new] = index_.emplace(name, events_.size());
      if (is_new) events_.push_back({name});
      current_ = entry->second;
    }
    return events_[current_];
  }

  const Chamber& chamber_;
  std::vector<Event> events_;
  std::map<Name, std::size_t> index_;
  std::size_t current_ = 0;
  std::uint16_t content_ = 0;
  std::string first_foreign_;
};

/// Appends a row for each index of each event: run, event, and what `cells(event, index, to)` writes.
template <class Cells>
void append_rows(const Frame& frame, std::span<const std::uint32_t> begin, std::string& text, Cells cells) {
  constexpr std::size_t widest_cell = 25;  // "-1.7976931348623157e+308,"
  std::array<char, (6 + hit_column_infos.size()) * widest_cell> row;
  for (std::size_t event = 0; event < frame.header.events; ++event) {
    char* const start =
        fmt::format_to(row.data(), FMT_COMPILE("{},{},"), frame.header.run, frame.numbers[event]);
    for (std::size_t index = begin[event]; index < begin[event + 1]; ++index) {
      char* end = cells(event, index, start);
      *end++ = '\n';
      text.append(row.data(), end - row.data());
    }
  }
}

}  // namespace

Bytes read_hit_csv(const std::string& path, const Chamber& chamber) {
  return HitTable(path, chamber).frames();
}

std::string hit_csv_header(std::uint16_t content) {
  const std::string names = hit_column_names(content, ",");
  return fmt::format("run,event,layer,wire,{}{}flags\n", names, names.empty() ? "" : ",");
}

void append_hit_rows(const Frame& frame, std::string& text) {
  append_rows(frame, frame.hit_begin, text, [&](std::size_t event, std::size_t hit, char* to) {
    to = fmt::format_to(to, FMT_COMPILE("{},{},"), layer_of(frame.wires[hit]), number_of(frame.wires[hit]));
    for_each_hit_column(
        [&](auto bit, auto column) {
          if (frame.has(bit)) to = fmt::format_to(to, FMT_COMPILE("{},"), column[hit]);
        },
        frame);
    return fmt::format_to(to, FMT_COMPILE("{}"), frame.flags[event]);
  });
}

void append_segment_rows(const Frame& frame, std::string& text) {
  if (!frame.has(content::segments)) return;
  append_rows(frame, frame.segment_begin, text, [&](std::size_t /*event*/, std::size_t segment, char* to) {
    const Window window = frame.segment_windows[segment];
    return fmt::format_to(to, FMT_COMPILE("{},{},{},0x{:012x}"), superlayer_of(window), column_of(window),
                          frame.segment_templates[segment], frame.segment_hits[segment]);
  });
}

}  // namespace mdctrig
