#include "frames.hpp"

#include "mdctrig/io/error.hpp"
#include "mdctrig/segments/segments.hpp"

namespace mdctrig::python {
namespace {

/// Calls `visit(name, content bit or 0, column)` for every column.
template <class Columns, class Visit>
void for_each_named_column(Columns& frame, Visit visit) {
  visit("numbers", 0, frame.numbers);
  visit("flags", 0, frame.flags);
  visit("hit_begin", 0, frame.hit_begin);
  visit("wires", 0, frame.wires);
#define MDCTRIG_COLUMN(name, type, bit, kind) visit(#name, bit, frame.name);
  MDCTRIG_HIT_COLUMNS(MDCTRIG_COLUMN)
#undef MDCTRIG_COLUMN
  visit("segment_begin", content::segments, frame.segment_begin);
  visit("segment_windows", content::segments, frame.segment_windows);
  visit("segment_templates", content::segments, frame.segment_templates);
  visit("segment_hits", content::segments, frame.segment_hits);
}

/// Calls `visit(name, value)` for the fields of a header that do not follow from the columns.
template <class Header, class Visit>
void for_each_identity(Header& header, Visit visit) {
  visit("source", header.source);
  visit("sequence", header.sequence);
  visit("lowest_pending", header.lowest_pending);
  visit("created_ns", header.created_ns);
  visit("run", header.run);
  visit("chamber", header.chamber);
  visit("decision", header.decision);
}

/// Of a Frame, or of a FrameDraft, whose arrays can be written to.
template <class Columns>
nb::dict view_fields(const Columns& frame, nb::handle owner) {
  nb::dict fields;
  for_each_identity(frame.header, [&](const char* name, auto value) { fields[name] = value; });
  fields["hits_omitted"] = (frame.header.content & content::hits_omitted) != 0;
  for_each_named_column(frame, [&](const char* name, std::uint16_t bit, auto column) {
    if ((frame.header.content & bit) == bit) fields[name] = array_of(column, owner);
  });
  return fields;
}

void check_lengths(const Frame& frame) {
  std::vector<const char*> names;
  for_each_named_column(frame,
                        [&](const char* name, int /*bit*/, auto /*column*/) { names.push_back(name); });
  auto name = names.begin();
  for_each_column(
      frame.header,
      [&](std::size_t length, auto column) {
        if (column.size() != length)
          throw Error("{} has {} values, and the frame needs {}", *name, column.size(), length);
        ++name;
      },
      frame);
}

void check_offsets(const char* name, std::span<const std::uint32_t> begin, std::uint32_t total) {
  if (begin.front() != 0 || begin.back() != total || !std::ranges::is_sorted(begin))
    throw Error("{} does not rise from 0 to {}", name, total);
}

nb::dict parse_frame(nb::handle data) {
  const ByteView bytes = std::as_bytes(values_of<std::uint8_t>(data));
  const auto fields_of = [](ByteView aligned, nb::handle owner) {
    const auto frame = check_frame(aligned, max_output_frame_bytes);
    if (!frame) throw Error("the frame {}", describe(frame.error()));
    return view_fields(*frame, owner);
  };
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(FrameHeader) == 0)
    return fields_of(bytes, data);
  const auto [owner, aligned] = adopt(Bytes(bytes.begin(), bytes.end()));
  return fields_of(aligned, owner);
}

/// For each segment of an event: superlayer, column, template, its rows in the event, and its fit.
nb::list event_segments(const FrameView& view, const Chamber& chamber, std::size_t event) {
  const Frame& frame = view.frame();
  if (event >= frame.header.events) throw nb::index_error();
  nb::list found;
  for (const auto& [superlayer, column, first_template, rows, fit] : segments_of(chamber, frame, event)) {
    std::vector<std::int64_t> in_event(rows.begin(), rows.end());
    for (std::int64_t& row : in_event) row -= frame.hit_begin[event];
    found.append(nb::make_tuple(superlayer, column, first_template, array_of(std::move(in_event)),
                                fit.radius_mm, fit.azimuth_rad, fit.direction_rad));
  }
  return found;
}

/// Radius, azimuth and direction of each segment in turn.
nb::object segment_fits(const FrameView& view, const Chamber& chamber) {
  const Frame& frame = view.frame();
  require_segments(chamber, frame);
  std::vector<double> values;
  for (std::size_t at = 0; at < frame.header.segments; ++at) {
    const SegmentFit fit =
        fit_segment(chamber, segment_wires(chamber, frame.segment_windows[at], frame.segment_hits[at]));
    values.insert(values.end(), {fit.radius_mm, fit.azimuth_rad, fit.direction_rad});
  }
  return array_of(std::move(values));
}

}  // namespace

FrameView::FrameView(const nb::dict& fields) {
  FrameHeader& header = frame_.header;
  for_each_identity(header, [&]<class T>(const char* name, T& value) {
    if (!nb::try_cast(fields[name], value))
      throw Error("{} is not a whole number that its field holds", name);
  });
  if (nb::cast<bool>(fields["hits_omitted"])) header.content = content::hits_omitted;
  for_each_named_column(frame_,
                        [&]<class T>(const char* name, std::uint16_t bit, std::span<const T>& column) {
                          if (!fields.contains(name)) return;
                          column = values_of<T>(arrays_.emplace_back(fields[name]));
                          header.content |= bit;
                        });

  if (frame_.numbers.empty() || frame_.numbers.size() > max_frame_events)
    throw Error("a frame has 1 to {} events, not {}", max_frame_events, frame_.numbers.size());
  header.events = frame_.numbers.size();
  header.hits = frame_.wires.size();
  header.segments = frame_.segment_windows.size();
  check_lengths(frame_);
  if (frame_size(header) > max_output_frame_bytes)
    throw Error("the frame {}", describe(FrameFault::oversized));
  header.size = frame_size(header);
  check_offsets("hit_begin", frame_.hit_begin, header.hits);
  if (frame_.has(content::segments)) check_offsets("segment_begin", frame_.segment_begin, header.segments);
}

Bytes FrameView::sealed() const {
  Bytes bytes;
  FrameDraft draft(frame_.header, bytes);
  for_each_column(
      frame_.header, [](std::size_t /*length*/, auto from, auto to) { std::ranges::copy(from, to.begin()); },
      frame_, draft);
  draft.seal();
  return bytes;
}

nb::list fields_of(Bytes frames) {
  auto [owner, rest] = adopt(std::move(frames));
  nb::list all;
  while (!rest.empty()) {
    const FrameDraft frame(rest);
    all.append(view_fields(frame, owner));
    rest = rest.subspan(frame.bytes.size());
  }
  return all;
}

void bind_frames(nb::module_& module) {
  module.attr("MAX_EVENTS") = max_frame_events;
  module.attr("MAX_WIRES") = max_wires;
  module.attr("UNJUDGED") = flag::unjudged;
  module.attr("PASSTHROUGH") = flag::passthrough;

  nb::dict types;
  const Frame empty;
  for_each_named_column(empty, [&]<class T>(const char* name, int /*bit*/, std::span<const T> /*column*/) {
    const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
    types[name] = fmt::format("{}{}", kind, sizeof(T));
  });
  module.attr("COLUMN_TYPES") = types;
  nb::list hit_columns;
  for (const HitColumnInfo& column : hit_column_infos) hit_columns.append(column.name);
  module.attr("HIT_COLUMNS") = hit_columns;

  nb::class_<FrameView>(module, "FrameView")
      .def(nb::init<const nb::dict&>())
      .def("to_bytes",
           [](const FrameView& view) {
             const Bytes bytes = view.sealed();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("event_segments", event_segments)
      .def("segment_fits", segment_fits);
  module.def("parse_frame", parse_frame);
}

}  // namespace mdctrig::python
