// Fuzz targets for the readers of frames, blobs and tables. Accepted input is also used, since nonsense that
// a reader lets through does harm only later.
#include <algorithm>
#include <cstring>

#include "checks.hpp"
#include "mdctrig/event/event_csv.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/frame_builder.hpp"
#include "mdctrig/event/hit_table.hpp"
#include "mdctrig/event/selection.hpp"
#include "mdctrig/filter/filter.hpp"
#include "mdctrig/library/library_file.hpp"
#include "targets.hpp"

namespace mdctrig::fuzz {
namespace {

/// A chamber with few wires, to keep runs short. Its superlayers differ in height, and its layers in their
/// wires.
const Chamber& small_chamber() {
  static const Chamber chamber = [] {
    std::vector<Layer> layers;
    for (const auto& [superlayer, wires] : {std::pair{0, 16}, {0, 16}, {0, 20}, {1, 70}, {1, 70}})
      layers.push_back({superlayer, wires, 100.0 + 10 * layers.size(), 0, 0, -500, 500});
    return Chamber("small", layers);
  }();
  return chamber;
}

Library pairs_library(const Chamber& chamber) {
  return {chamber, {{cell_bit(0, 3) | cell_bit(1, 3), ~Mask{0}}, {cell_bit(0, 0) | cell_bit(0, 7), 0xffff}}};
}

/// One event in which two wires of every three are hit.
Bytes busy_frame(const Chamber& chamber) {
  std::vector<Hit> hits;
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer)
    for (int number = 0; number < std::min(chamber.layers()[layer].wires, 100); ++number)
      if ((number + layer) % 3 != 0) hits.push_back({make_wire(layer, number), number});
  Bytes frames;
  FrameBuilder builder({.content = content::tdc, .chamber = chamber.id()});
  builder.add(0, 0, 0, hits, frames);
  builder.flush(frames);
  return frames;
}

/// Filters frames on the reference and on the vector matcher.
class Judges {
 public:
  explicit Judges(const Library& library, const Conditions& conditions = {})
      : rules_{Rule(*backends_[0], library, conditions), Rule(*backends_[1], library, conditions)},
        filters_{Filter(*backends_[0], library.chamber()), Filter(*backends_[1], library.chamber())} {}

  void agree_on(ByteView frames) {
    for_each_frame(frames, [&](const Frame& frame) {
      std::array<Bytes, 2> out;
      for (const int judge : {0, 1}) filters_[judge].run(rules_[judge], {&frame, 1}, out[judge]);
      require(out[0] == out[1], "every backend gives the same output");
      std::array<Buffer<Verdict>, 2> verdicts;
      for (const int judge : {0, 1}) filters_[judge].judge(rules_[judge], frame, verdicts[judge]);
      require(verdicts[0] == verdicts[1], "every backend gives the same verdicts");
      require(check_frame(out[0], max_output_frame_bytes).has_value(), "output is a whole frame");
      require(std::ranges::equal(view_frame(out[0]).numbers, frame.numbers), "output has every event");
    });
  }

 private:
  std::array<std::unique_ptr<Backend>, 2> backends_{reference_backend(), cpu_backend()};
  std::array<Rule, 2> rules_;
  std::array<Filter, 2> filters_;
};

void use(const Library& library, const Conditions& conditions = {}) {
  const Library copy = decode_library(encode_library(library));
  require(copy.hash() == library.hash() && copy.provenance() == library.provenance(), "a blob loses nothing");
  require(copy.blind_layers().size() <= copy.chamber().layers().size(), "only layers can be blind");
  Judges(library, conditions).agree_on(busy_frame(library.chamber()));
}

std::string hit_csv(ByteView frames) {
  HitCsvColumns columns;
  for_each_frame(frames, [&](const Frame& frame) {
    columns = {HitCsvColumns::of(frame).hit_columns, columns.decision || frame.header.decision != 0};
  });
  std::string text = columns.header();
  for_each_frame(frames, [&](const Frame& frame) {
    for (std::size_t event = 0; event < frame.header.events; ++event)
      append_hit_rows(frame, event, columns, text);
  });
  return text;
}

/// Gives `input` the size and checksums that its header requires, since random mutation never finds a
/// checksum.
Bytes resealed_frame(ByteView input) {
  FrameHeader header;
  std::ranges::copy(input.first(frame_header_bytes), reinterpret_cast<std::byte*>(&header));
  header.size = header.version == 1 ? std::min(frame_size(header), 2 * input.size()) : padded(input.size());
  header.chamber = small_chamber().id();
  Bytes frame(input.begin(), input.end());
  frame.resize(header.size, std::byte{0});
  header.body_checksum = hash(std::span(frame).subspan(frame_header_bytes));
  restamp(frame, header);
  return frame;
}

}  // namespace

bool frame(ByteView input) {
  unless_refused([&] {
    EventReader reader(as_file(input));
    while (reader.next()) continue;
    return true;
  });
  if (input.size() < frame_header_bytes) return false;
  const Bytes bytes = resealed_frame(input);
  const auto checked = check_frame(bytes, max_input_frame_bytes);
  if (!checked) return false;

  std::string text;
  for (const TableInfo& table : result_tables) append_result_rows(*checked, table.table, 0, text);
  if (checked->header.has_unknown_columns) return true;
  text = hit_csv(bytes);
  Bytes last;
  copy_events(*checked, std::array<std::size_t, 1>{checked->header.events - 1}, content::hit_columns, last);
  require(check_frame(last, max_input_frame_bytes).has_value(), "a selection is a whole frame");
  static const Library pairs = pairs_library(small_chamber());
  static Judges plain(pairs);
  static Judges conditioned(pairs, {{make_wire(0, 1)}, {make_wire(1, 3)}, 0, 600, 3});
  plain.agree_on(bytes);
  conditioned.agree_on(bytes);
  return true;
}

bool blob(ByteView input) {
  Bytes bytes(input.begin(), input.end());
  if (std::uint64_t checksum = 0; bytes.size() >= sizeof checksum) {
    checksum = hash(input.first(input.size() - sizeof checksum));
    std::memcpy(&bytes[bytes.size() - sizeof checksum], &checksum, sizeof checksum);
  }
  const auto read = unless_refused([&] { return decode_library(bytes); });
  if (read) use(*read);
  return read.has_value();
}

static Bytes read_hit_csv(const std::string& path, const Chamber& chamber) {
  Bytes frames;
  for (HitTable table(path, chamber, {}, true); table.read(frames, 0);) continue;
  return frames;
}

bool hits(ByteView input) {
  const auto frames = unless_refused([&] { return read_hit_csv(as_file(input), stcf_chamber()); });
  if (!frames) return false;
  const std::string text = hit_csv(*frames);
  require(read_hit_csv(as_file(std::as_bytes(std::span(text))), stcf_chamber()) == *frames,
          "hits that are written read back the same");
  return true;
}

bool geometry(ByteView input) {
  const auto chamber = unless_refused([&] { return load_chamber(as_file(input)); });
  if (!chamber) return false;
  for (int layer = 0; layer < std::ssize(chamber->layers()); ++layer)
    for (int number = 0; number < chamber->layers()[layer].wires; ++number)
      if (const Wire wire = make_wire(layer, number); chamber->wire_at(chamber->cell(wire)) != wire)
        require(false, "each wire has a cell of its own");
  use(pairs_library(*chamber));
  return true;
}

bool library(ByteView input) {
  const auto read =
      unless_refused([&] { return Library(small_chamber(), read_template_csv(as_file(input))); });
  if (!read) return false;
  const std::string text = template_csv(read->templates());
  require(Library(small_chamber(), read_template_csv(as_file(std::as_bytes(std::span(text))))).hash() ==
              read->hash(),
          "templates that are written read back the same");
  use(*read);
  return true;
}

bool conditions(ByteView input) {
  const auto read = unless_refused([&] { return load_conditions(as_file(input), small_chamber()); });
  if (read) use(pairs_library(small_chamber()), *read);
  return read.has_value();
}

bool menu(ByteView input) {
  const auto read = unless_refused([&] { return load_menu(as_file(input)); });
  if (!read) return false;
  static const auto backend = cpu_backend();
  static const Bytes events = busy_frame(small_chamber());
  const Rule rule(*backend, pairs_library(small_chamber()), {.field_tesla = 1}, Forward::both, *read);
  static Filter filter(*backend, small_chamber(), rule.forward());
  const Frame frame = view_frame(events);
  Bytes out;
  filter.run(rule, {&frame, 1}, out);
  require(check_frame(out, max_output_frame_bytes).has_value(), "output is a whole frame");
  return true;
}

}  // namespace mdctrig::fuzz
