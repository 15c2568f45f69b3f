#include "mdctrig/event/wire_census.hpp"

#include <algorithm>
#include <cmath>

#include "mdctrig/io/error.hpp"

namespace mdctrig {

WireCensus::WireCensus(const Chamber& chamber) : chamber_(chamber), states_(max_layers * max_wires) {
  for (int layer = 0; layer < std::ssize(chamber.layers()); ++layer)
    std::fill_n(&states_[make_wire(layer, 0)], chamber.layers()[layer].wires, exists);
}

std::optional<std::size_t> WireCensus::add(std::span<const Wire> wires) {
  // Check before writing: a large table soon brings no new wires, and reading costs half as much as writing.
  std::uint8_t* const states = states_.data();
  std::uint8_t shared = exists | is_hit;
#pragma GCC unroll 8
  for (const Wire wire : wires) shared &= states[wire];
  if ((shared & is_hit) == 0)
    for (const Wire wire : wires) states[wire] |= is_hit;
  if ((shared & exists) != 0) return std::nullopt;
  return std::ranges::find_if(wires, [&](Wire wire) { return (states[wire] & exists) == 0; }) - wires.begin();
}

int WireCensus::count_hit(int layer, int first, int end) const {
  const auto wires = std::span(states_).subspan(make_wire(layer, 0), max_wires).subspan(first, end - first);
  return static_cast<int>(
      std::ranges::count_if(wires, [](std::uint8_t state) { return (state & is_hit) != 0; }));
}

void WireCensus::refuse_counting_from_1(std::string_view table) const {
  constexpr int beyond_chance = 3;  // One stray wire can be anywhere.
  const int layers = static_cast<int>(chamber_.layers().size());
  int first_wires = 0;
  int just_past_last = 0;
  int further_out = 0;
  for (int layer = 0; layer < layers; ++layer) {
    const int wires = chamber_.layers()[layer].wires;
    const int past = std::min(wires + 1, max_wires);
    first_wires += count_hit(layer, 0, 1);
    just_past_last += count_hit(layer, wires, past);
    further_out += count_hit(layer, past);
  }
  const bool layers_from_1 = layers < max_layers && count_hit(0) == 0 && count_hit(layers) >= beyond_chance;
  const bool wires_from_1 = first_wires == 0 && just_past_last >= beyond_chance && further_out == 0;
  if (layers_from_1 || wires_from_1)
    throw Error(
        "{0} has no {1} 0, but has hits one {1} past the last of {2}; if it counts from 1, give "
        "--count-from-1 {1}",
        table, layers_from_1 ? "layer" : "wire", chamber_.describe());
}

void WireCensus::refuse_smaller_chamber(std::string_view table) const {
  // Three counts over the layers with hits: all wires, the wires up to the highest one hit, and the wires
  // hit.
  int wires = 0;
  int reached = 0;
  int hit = 0;
  for (int layer = 0; layer < std::ssize(chamber_.layers()); ++layer) {
    int end = chamber_.layers()[layer].wires;
    const int in_layer = count_hit(layer, 0, end);
    if (in_layer == 0) continue;
    wires += end;
    while (count_hit(layer, end - 1, end) == 0) --end;
    reached += end;
    hit += in_layer;
  }
  // Events favour no azimuth, so in the right chamber a track or stray hit would fall in the reached part
  // with probability `filled`. Counting all hits as parts of tracks gives too few independent trials, so the
  // test errs towards accepting the table.
  constexpr double wires_of_a_track = 60;
  constexpr double least_chance = 1e-4;
  const double filled = wires == 0 ? 1 : static_cast<double>(reached) / wires;
  if (filled < 0.9 && std::pow(filled, hit / wires_of_a_track) < least_chance)
    throw Error(
        "{} seems to be of a smaller chamber than {}: its hits stay in the first {:.0f}% of the layers' "
        "wires; name the chamber with --geometry FILE or --geometry stcf",
        table, chamber_.describe(), 100 * filled);
}

}  // namespace mdctrig
