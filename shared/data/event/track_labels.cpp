#include "mdctrig/event/track_labels.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numbers>

#include "mdctrig/io/text.hpp"
#include "mdctrig/table_reading/table.hpp"

namespace mdctrig {
namespace {

/// Whether the wires make one line through a dozen layers or more. Background lies all over the chamber.
bool look_like_one_track(const Chamber& chamber, std::span<const Wire> wires) {
  constexpr std::size_t fewest_layers = 12;
  constexpr std::size_t most_hits_a_layer = 3;
  constexpr double widest_step_rad = 0.15;
  if (wires.size() > most_hits_a_layer * chamber.layers().size()) return false;
  std::map<int, std::vector<double>> azimuths;
  for (const Wire wire : wires) azimuths[layer_of(wire)].push_back(chamber.azimuth(wire));
  if (azimuths.size() < fewest_layers || wires.size() > most_hits_a_layer * azimuths.size()) return false;

  const auto continues = [&](Wire wire) {
    const auto is_near = [&](double other) {
      return std::abs(std::remainder(other - chamber.azimuth(wire), 2 * std::numbers::pi)) < widest_step_rad;
    };
    return std::ranges::any_of(std::array{layer_of(wire) - 1, layer_of(wire) + 1}, [&](int layer) {
      return azimuths.contains(layer) && std::ranges::any_of(azimuths.at(layer), is_near);
    });
  };
  const std::size_t spanned = azimuths.rbegin()->first - azimuths.begin()->first + 1;
  return 5 * azimuths.size() >= 4 * spanned &&
         10 * std::ranges::count_if(wires, continues) >= 9 * std::ssize(wires);
}

}  // namespace

BackgroundTracks BackgroundTracks::parse(std::span<const std::string> words) {
  BackgroundTracks tracks;
  for (const std::string& word : words) {
    const char* const end = word.data() + word.size();
    if (normal_name(word) == "negative")
      tracks.all_negative = true;
    else if (normal_name(word) != "none" && std::from_chars(word.data(), end, tracks.values.emplace_back()) !=
                                                std::from_chars_result{end, {}})
      throw Error("--background-track takes numbers of 32 bits, negative or none; not '{}'", printable(word));
  }
  return tracks;
}

void BackgroundTracks::apply(std::span<std::byte> bytes) const {
  FrameDraft frame(bytes);
  for (std::int32_t& track : frame.track) {
    if ((all_negative && track < 0) || std::ranges::contains(values, track))
      track = 0;
    else if (track == 0)
      track = renumbered_track_0;
  }
  frame.seal();
}

void refuse_negative_tracks(const Frame& frame, const std::string& source) {
  std::int32_t sign_bits = 0;
  for (const std::int32_t track : frame.track) sign_bits |= track;
  if (sign_bits >= 0) return;
  throw Error(
      "{0} has hits of track {1}, which could be background or signal; give --background-track {1} or "
      "--background-track negative if they are background, or --background-track 0 if only 0 is",
      source, std::ranges::min(frame.track));
}

void refuse_track_0_that_is_a_track(const Frame& frame, const Chamber& chamber, const std::string& source) {
  int events = 0;  // Counts only events with a hit of track 0.
  int tracks = 0;
  std::vector<Wire> wires;
  for (std::size_t event = 0; event < frame.header.events && frame.has(content::track); ++event) {
    wires.clear();
    for (std::size_t hit = frame.hit_begin[event]; hit < frame.hit_begin[event + 1]; ++hit)
      if (frame.track[hit] == 0 && chamber.has(frame.wires[hit])) wires.push_back(frame.wires[hit]);
    events += wires.empty() ? 0 : 1;
    tracks += look_like_one_track(chamber, wires) ? 1 : 0;
    if (events == 32) break;
  }
  if (2 * tracks > events)
    throw Error(
        "{}: track 0 looks like a track, but would count as background; give --background-track none if its "
        "tracks "
        "count from 0, or --background-track 0 if 0 is background",
        source);
}

}  // namespace mdctrig
