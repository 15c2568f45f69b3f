// Event files and tables.
#include <deque>

#include "frames.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/hit_table.hpp"

namespace mdctrig::python {
namespace {

/// A column as Python passes it: name, values, the lists' lengths, the padded length, and which values are
/// missing. See ArrayColumn.
using GivenColumn = std::tuple<std::string, nb::object, nb::object, std::size_t, nb::object>;

template <std::size_t alternative = 0>
ArrayValues numbers_of(nb::handle array, nb::dlpack::dtype type) {
  using T = typename std::variant_alternative_t<alternative, ArrayValues>::value_type;
  if constexpr (std::is_arithmetic_v<T>)
    return type == nb::dtype<T>() ? values_of<T>(array) : numbers_of<alternative + 1>(array, type);
  else
    throw nb::type_error("a column's numbers are of a type that no table has");
}

std::vector<std::string> needed_columns(const std::vector<std::string>& names, const TableOptions& options,
                                        const std::string& count, const std::string& table) {
  std::vector<std::string> needed = hit_table_columns(names, options, table);
  const TableColumn counting{.name = count, .required = !count.empty()};
  if (const auto found = find_arrays(names, {&counting, 1}, table).front()) needed.push_back(names[*found]);
  return needed;
}

template <bool Borrow>
EventReader read_table(const std::string& name, const std::vector<GivenColumn>& columns,
                       const std::string& count, const Chamber& chamber, const ReadOptions& options) {
  ArrayTable table{.name = name, .count = count, .outlives_reader = Borrow};
  std::deque<std::vector<std::string>> texts;
  for (const auto& [column_name, values, counts, padded_length, missing] : columns) {
    ArrayColumn column{.name = column_name, .padded_length = padded_length};
    if (nb::isinstance<nb::list>(values))
      column.values =
          std::span<const std::string>(texts.emplace_back(nb::cast<std::vector<std::string>>(values)));
    else
      column.values = numbers_of(values, nb::cast<Array<>>(values, /*convert=*/false).dtype());
    if (!counts.is_none()) column.counts = values_of<std::int64_t>(counts);
    if (!missing.is_none()) column.missing = values_of<bool>(missing);
    table.columns.push_back(std::move(column));
  }
  const WithoutLock unlocked;
  return {table, chamber, options};
}

/// A list with the next frame's fields, or an empty list at the end of the input.
nb::list read_frame(EventReader& reader) {
  Bytes frame;
  {
    const WithoutLock unlocked;
    reader.read(frame);
  }
  return fields_of(std::move(frame));
}

/// Gathers a reader's events into frames of another size.
class Reframer {
 public:
  explicit Reframer(std::size_t events_per_frame) : builder_({}, events_per_frame) {}

  nb::list read(EventReader& reader) {
    Bytes frames;
    while (frames.empty()) {
      const std::optional<Frame> frame = reader.next();
      if (!frame) {
        builder_.flush(frames);
        break;
      }
      for (std::size_t event = 0; event < frame->header.events; ++event) builder_.add(*frame, event, frames);
    }
    return fields_of(std::move(frames));
  }

 private:
  FrameBuilder builder_;
};

/// An EventWriter that can be discarded without waiting for the garbage collector.
struct Writer {
  explicit Writer(const Path& path) : file(std::in_place, path) {}
  std::optional<EventWriter> file;
};

/// Adds the event numbers to `seen`. Stops at the first number that `seen` already has, and returns that
/// number.
std::optional<std::uint64_t> add_events(NumberSet& seen, std::int64_t run, nb::handle numbers) {
  for (const std::uint64_t number : values_of<std::uint64_t>(numbers))
    if (!seen.insert(run, number)) return number;
  return std::nullopt;
}

}  // namespace

void bind_files(nb::module_& module) {
  nb::class_<TableOptions>(module, "TableOptions")
      .def(nb::init<>())
      .def_rw("columns", &TableOptions::columns)
      .def_rw("bit_field", &TableOptions::bit_field)
      .def_rw("count_from_1", &TableOptions::count_from_1)
      .def_rw("scales", &TableOptions::scales);
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def(nb::init<>())
      .def_rw("needs_raw", &ReadOptions::needs_raw)
      .def_rw("as_raw", &ReadOptions::as_raw)
      .def("refuse_table_options", &ReadOptions::refuse_table_options)
      .def_rw("named_chamber", &ReadOptions::named_chamber, nb::arg().none())
      .def_rw("table", &ReadOptions::table);
  module.def("normal_name", normal_name);
  module.def("hit_table_columns", needed_columns);

  nb::class_<EventReader>(module, "EventReader").def("read", read_frame);
  module.def("read_table", read_table<false>);
  module.def("borrow_table", read_table<true>, nb::keep_alive<0, 2>());
  module.def(
      "read_file",
      [](const Path& path, const std::optional<Chamber>& chamber, const ReadOptions& options) {
        // A pipe or a file under any other name holds frames.
        if (!chamber && !options.named_chamber && !has_extension(path.string(), ".csv") &&
            !has_extension(path.string(), ".root")) {
          options.refuse_table_options(path.string());
          return EventReader(path);
        }
        return chamber ? EventReader(path, *chamber, options) : EventReader(path, options);
      },
      nb::arg(), nb::arg().none(), nb::arg(), Unlocked());
  nb::class_<Reframer>(module, "Reframer").def(nb::init<std::size_t>()).def("read", &Reframer::read);

  nb::class_<Writer>(module, "Writer")
      .def(nb::init<const Path&>(), Unlocked())
      .def(
          "write",
          [](Writer& writer, const FrameView& frame) {
            writer.file.value().write(view_frame(frame.sealed()));
          },
          Unlocked())
      .def(
          "commit", [](Writer& writer) { writer.file.value().commit(); }, Unlocked())
      .def("close", [](Writer& writer) { writer.file.reset(); });

  nb::class_<NumberSet>(module, "EventSet").def(nb::init<>()).def("add", add_events);
}

}  // namespace mdctrig::python
