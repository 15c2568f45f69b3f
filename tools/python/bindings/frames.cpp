#include "frames.hpp"

#include "mdctrig/io/error.hpp"
#include "mdctrig/segments/segments.hpp"

namespace mdctrig::python {
namespace {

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
  visit("has_unknown_columns", header.has_unknown_columns);
}

/// Returns the fields of a Frame or a FrameDraft as a dict. The arrays of a FrameDraft are writable.
template <class Columns>
nb::dict view_fields(const Columns& frame, nb::handle owner) {
  nb::dict fields;
  for_each_identity(frame.header, [&](const char* name, auto value) { fields[name] = value; });
  fields["hits_omitted"] = (frame.header.content & content::hits_omitted) != 0;
  for_each_column(
      [&](const ColumnInfo& column, auto values) {
        if (column.is_in(frame.header.content)) fields[nb::cast(column.name)] = array_of(values, owner);
      },
      frame);
  return fields;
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

/// A flat array with three values for each segment: radius, azimuth and direction.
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
  ByTable<bool> counted;
  for_each_column(
      [&]<class T>(const ColumnInfo& column, std::span<const T>& values) {
        if (!fields.contains(column.name)) return;
        values = values_of<T>(arrays_.emplace_back(fields[nb::cast(column.name)]));
        header.content |= column.bit;
        // A table's first column gives its number of rows.
        if (column.is_value_of(column.table) && !std::exchange(counted[column.table], true))
          header.rows(column.table) = values.size();
      },
      frame_);

  header.names = frame_.line_names.size() / name_bytes;
  if (frame_.numbers.empty() || frame_.numbers.size() > max_frame_events)
    throw Error("a frame has 1 to {} events, not {}", max_frame_events, frame_.numbers.size());
  if (const std::string objection = objection_to_columns(frame_); !objection.empty())
    throw Error("{}", objection);
  if (frame_size(header) > max_output_frame_bytes)
    throw Error("the frame {}", describe(FrameFault::oversized));
  header.size = frame_size(header);
}

Bytes FrameView::sealed() const {
  Bytes bytes;
  FrameDraft draft(frame_.header, bytes);
  for_each_column([](const ColumnInfo&, auto from, auto to) { std::ranges::copy(from, to.begin()); }, frame_,
                  draft);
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
  module.attr("NAME_BYTES") = name_bytes;
  module.attr("OUTCOMES") = std::vector(std::from_range, outcome::names);
  module.attr("UNJUDGED") = flag::unjudged;
  module.attr("PASSTHROUGH") = flag::passthrough;

  nb::list columns;
  const Frame empty;
  for_each_column(
      [&]<class T>(const ColumnInfo& column, std::span<const T>) {
        columns.append(nb::make_tuple(info_of(column.table).name, column.name, std::string_view(type_code<T>),
                                      column.headings));
      },
      empty);
  module.attr("COLUMNS") = columns;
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
