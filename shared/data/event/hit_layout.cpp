#include "mdctrig/event/hit_layout.hpp"

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <charconv>
#include <cmath>

#include "mdctrig/io/text.hpp"

namespace mdctrig {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  return boost::split(parts, text, [=](char c) { return c == separator; });
}

bool is_hit_column(std::string_view name) {
  return std::ranges::contains(hit_column_infos, name, &HitColumnInfo::name);
}

void check(const TableOptions& options) {
  const std::string optional = hit_column_names(content::hit_columns);
  const bool by_channel = options.columns.contains("channel");
  const std::set<std::string> wire_names =
      by_channel ? std::set<std::string>{"channel"} : std::set<std::string>{"layer", "wire"};
  for (const auto& [ours, theirs] : options.columns) {
    const bool required = ours == "event" || wire_names.contains(ours);
    if (!required && !std::set<std::string>{"run", "flags", "decision", "superlayer"}.contains(ours) &&
        !is_hit_column(ours))
      throw Error(
          "--column takes event, either layer and wire or channel, run, flags, decision, superlayer, {}; not "
          "'{}'",
          optional, ours);
    if (required && normal_name(theirs).empty())
      throw Error("--column {} needs a name, since no hit can do without it", ours);
  }
  for (const std::string& name : options.count_from_1) {
    if (!wire_names.contains(name) && (by_channel || name != "superlayer"))
      throw Error(
          "--count-from-1 takes superlayer, layer and wire or, with --column channel=NAME, channel; not '{}'",
          name);
  }
  for (const auto& [name, scale] : options.scales) {
    if (!is_hit_column(name)) throw Error("--scale takes {}; not '{}'", optional, name);
    if (!std::isnormal(scale)) throw Error("--scale {} needs a factor, such as 10, not {}", name, scale);
  }
}

}  // namespace

HitLayout::HitLayout(const TableOptions& options, const Chamber& chamber)
    : chamber_(chamber),
      by_channel_(options.columns.contains("channel")),
      packed_(!options.bit_field.empty()) {
  check(options);
  const auto add = [&](std::string_view name, TableColumn column) {
    const auto theirs = options.columns.find(std::string(name));
    const auto scale = options.scales.find(std::string(name));
    column.name = theirs == options.columns.end() ? name : std::string_view(theirs->second);
    // An optional column becomes required if an option mentions it.
    column.required |=
        !column.name.empty() && (theirs != options.columns.end() || scale != options.scales.end());
    columns_.push_back(column);
    scales_.push_back(scale == options.scales.end() ? std::nullopt : std::optional(scale->second));
    return Part{std::string(column.name), options.count_from_1.contains(std::string(name)) ? 1 : 0};
  };
  add("event", {.per_entry = true});
  add("run", {.required = false, .per_entry = true, .beside = event});
  add("flags", {.required = false, .per_entry = true, .beside = event});
  add("decision", {.required = false, .per_entry = true, .beside = event});
  wire_ = add(by_channel_ ? "channel" : "wire", {});
  layer_ = add("layer", {});
  superlayer_ = add("superlayer", {.required = false, .beside = wire, .refuses_near_name = true});
  for (const HitColumnInfo& column : hit_column_infos)
    add(column.name,
        {.required = false, .beside = wire, .if_fractional = "; --scale gives a finer unit and rounds"});

  if (by_channel_ || packed_) columns_[layer] = {.required = false};
  if (by_channel_) columns_[superlayer] = {.required = false};
  if (packed_) take_bit_field(options.bit_field);
  for (int index = 0; by_channel_ && index < std::ssize(chamber.layers()); ++index)
    for (int number = 0; number < chamber.layers()[index].wires; ++number)
      wires_by_channel_.push_back(make_wire(index, number));
}

void HitLayout::take_bit_field(std::string_view description) {
  const auto malformed = [&] {
    return Error(
        "--bit-field takes a column and fields within 64 bits, such as cellID=system:5,layer:11,wire:16, not "
        "'{}'",
        printable(description));
  };
  const auto number = [&](std::string_view text) {
    std::int16_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) throw malformed();
    return value;
  };
  const std::size_t equals = description.find('=');
  if (equals == 0 || equals == std::string_view::npos) throw malformed();
  columns_[wire].name = description.substr(0, equals);

  // A field is name:width or name:shift:width. A negative width means signed, which we ignore: no part of a
  // wire's address is negative.
  std::map<std::string, Field> fields;
  for (int shift = 0; const std::string& text : split(description.substr(equals + 1), ',')) {
    const std::vector<std::string> parts = split(text, ':');
    if (parts.size() != 2 && parts.size() != 3) throw malformed();
    const Field field{parts.size() == 3 ? number(trimmed(parts[1])) : shift,
                      std::abs(number(trimmed(parts.back())))};
    shift = field.shift + field.width;
    if (field.shift < 0 || field.width == 0 || shift > 64 ||
        !fields.emplace(normal_name(parts[0]), field).second)
      throw malformed();
  }
  const auto locate = [&](Part& part, std::string_view ours) {
    const auto found = fields.find(normal_name(part.name));
    if (found == fields.end())
      throw Error("--bit-field has no field {}; --column {}=FIELD names the one to take", part.name, ours);
    part.field = found->second;
  };
  locate(wire_, by_channel_ ? "channel" : "wire");
  if (!by_channel_) locate(layer_, "layer");
  if (!by_channel_ && fields.contains(normal_name(superlayer_.name))) {
    locate(superlayer_, "superlayer");
    columns_[superlayer] = {.required = false};
  }
  if (fields.contains("system")) system_ = fields.at("system");
}

int HitLayout::number_of_part(const TableRow& row, std::uint64_t bits, const Part& part, int limit) const {
  const int last = part.origin + limit - 1;
  const std::int64_t number = packed_ ? part.field.of(bits) : row.integer(wire, INT64_MIN, INT64_MAX);
  if (number < part.origin || number > last)
    row.fail(wire,
             fmt::format("{}is outside {} to {}{}",
                         packed_ ? fmt::format("has {} {}, which ", part.name, number) : "", part.origin,
                         last, by_channel_ ? ", the channels of " + chamber_.describe() : ""));
  return static_cast<int>(number - part.origin);
}

void HitLayout::read_wires(TableBlock& rows, Wire* out) {
  read_layers_and_wires(rows, out);
  if (!rows.has(superlayer) && superlayer_.field.width == 0) return;
  read_superlayers(rows);
  count_layers_through_chamber(rows, out);
}

void HitLayout::read_superlayers(TableBlock& rows) try {
  const auto read = [&](const TableRow& row) {
    return rows.has(superlayer) ? row.integer(superlayer, 0, max_superlayers)
                                : std::min<std::int64_t>(superlayer_.field.of(row.bits(wire)), UINT16_MAX);
  };
  superlayers_.resize(rows.size());
  if (rows.has(superlayer))
    return rows.read_column(superlayer, 0, max_superlayers, superlayers_.data(), read);
  for (std::size_t row = 0; row < rows.size(); ++row) superlayers_[row] = read(rows[row]);
} catch (const Error& error) {
  throw Error("{}; --column superlayer= leaves that column out", error.what());
}

unsigned HitLayout::countings_that_fit(int layer, int named_superlayer) const {
  // The trigger flags an event with a layer that the chamber lacks, whatever its superlayer.
  if (layer >= std::ssize(chamber_.layers())) return through_chamber | through_with_superlayers_from_1;
  const int own = chamber_.layers()[layer].superlayer;
  const int named = named_superlayer - superlayer_.origin;
  const bool has_row =
      named >= 0 && named < std::ssize(chamber_.superlayers()) && layer < chamber_.superlayers()[named].rows;
  return (named == own ? through_chamber : 0U) | (has_row ? within_superlayer : 0U) |
         (named_superlayer == own + 1 ? through_with_superlayers_from_1 : 0U);
}

/// Converts layers that count within their superlayer, as DD4hep's do, to layers that count through the whole
/// chamber, as ours and most other programs' do.
void HitLayout::count_layers_through_chamber(TableBlock& rows, Wire* wires) {
  const auto is_within = [&] {
    return (countings_ & (through_chamber | within_superlayer)) == within_superlayer;
  };
  bool matters = false;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    countings_ &= countings_that_fit(layer_of(wires[row]), superlayers_[row]);
    matters |= superlayers_[row] != superlayer_.origin;
    if (countings_ == 0 || (counted_within_ && *counted_within_ != is_within()))
      rows[row].fail(
          fmt::format("superlayer {} and layer {} do not fit the other rows in {}, whether layers count "
                      "through the chamber or "
                      "within their superlayer; check --geometry and --count-from-1, or give --column "
                      "superlayer= to ignore it",
                      superlayers_[row], layer_of(wires[row]) + layer_.origin, chamber_.describe()));
  }
  if (matters) counted_within_ = is_within();
  for (std::size_t row = 0; is_within() && row < rows.size(); ++row)
    wires[row] += make_wire(chamber_.superlayers()[superlayers_[row] - superlayer_.origin].first_layer, 0);
}

void HitLayout::read_layers_and_wires(TableBlock& rows, Wire* out) {
  if (by_channel_ || packed_) {
    for (std::size_t row = 0; row < rows.size(); ++row) out[row] = decode(rows[row]);
    return;
  }
  const auto read = [&](std::size_t column, int origin, int limit, std::uint16_t* numbers) {
    const int last = origin + limit - 1;
    rows.read_column(column, origin, last, numbers,
                     [&](const TableRow& row) { return row.integer(column, origin, last); });
  };
  layers_.resize(rows.size());
  read(layer, layer_.origin, max_layers, layers_.data());
  read(wire, wire_.origin, max_wires, out);
  const int first = make_wire(layer_.origin, wire_.origin);
  for (std::size_t row = 0; row < layers_.size(); ++row) out[row] = make_wire(layers_[row], out[row] - first);
}

Wire HitLayout::decode(const TableRow& row) {
  const std::uint64_t bits = packed_ ? row.bits(wire) : 0;
  if (system_) {
    const std::int64_t system = system_->of(bits);
    if (system != first_system_.value_or(system))
      row.fail(
          wire,
          fmt::format("is of system {}, and earlier hits of system {}; give the drift chamber's hits alone",
                      system, *first_system_));
    first_system_ = system;
  }
  if (by_channel_) return wires_by_channel_[number_of_part(row, bits, wire_, std::ssize(wires_by_channel_))];
  return make_wire(number_of_part(row, bits, layer_, max_layers),
                   number_of_part(row, bits, wire_, max_wires));
}

}  // namespace mdctrig
