// Labelled events in memory, split into those to learn from and those to judge by.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/frame_builder.hpp"

namespace mdctrig::train {

/// What a hit is to training: signal, given by its track's pT interval, or one of the labels below.
using Label = std::uint8_t;
/// Where each pT interval starts, in MeV/c. The last has no end.
inline constexpr std::array<int, 14> pt_edges{0,   50,  80,  110, 120, 130,  150,
                                              200, 300, 400, 600, 800, 1000, 1500};
inline constexpr Label unknown_pt = pt_edges.size();  ///< Signal too.
/// Signal too: the hits that a hard case puts at risk have one of these labels, one for each kind of case.
inline constexpr Label first_hard_case = unknown_pt + 1;
inline constexpr Label hard_case_kinds = 11;
inline constexpr Label background = first_hard_case + hard_case_kinds;
inline constexpr Label ignored = background + 1;  ///< Can fire a template, but counts for nothing.
inline constexpr std::size_t label_count = ignored + 1;
constexpr bool is_signal(Label label) { return label < background; }

template <class T>
using ByLabel = std::array<T, label_count>;

/// The tracks that a library is for. Hits of other tracks are ignored.
struct PtRange {
  double min = 0;
  double max = std::numeric_limits<double>::infinity();

  bool restricts() const { return min > 0 || max < PtRange().max; }
};

/// Event e has the hits from hit_begin[e] up to hit_begin[e + 1].
struct Events {
  std::uint16_t columns = 0;  ///< Which of `tdc` and `adc` are filled, as content bits.
  std::vector<std::size_t> hit_begin{0};
  /// Each event's *draw*: the independent unit in which errors are counted. Events that share a recorded
  /// background have the same draw. Draws are numbered from 0 without gaps.
  std::vector<std::uint32_t> draws;
  std::vector<Wire> wires;
  std::vector<Label> labels;
  std::vector<std::int32_t> tracks;
  std::vector<std::int32_t> tdc;
  std::vector<std::int32_t> adc;

  /// Adds an event as a draw of its own.
  void add(std::span<const Hit> hits, const PtRange& range = {});
  /// Copies an event of `from`, which has the same columns.
  void add(const Events& from, std::size_t event, std::uint32_t draw);
  /// Copies a hit of `from`, which has at least these columns, into the event that `end_event` will close.
  void add_hit(const Events& from, std::size_t hit);
  void end_event(std::uint32_t draw);
  std::size_t draw_count() const;
  std::size_t size() const { return hit_begin.size() - 1; }
  std::span<const Wire> wires_of(std::size_t event) const {
    return std::span(wires).subspan(hit_begin[event], hit_begin[event + 1] - hit_begin[event]);
  }
};

struct SampleSettings {
  PtRange pt;
  /// The share of the events to hold out. The default is a fifth. A small sample holds out 250 events or
  /// half, since fewer events give too wide a margin.
  std::optional<double> held_out;
  std::uint16_t columns = 0;  ///< Which of `tdc` and `adc` to read. A file that lacks one is refused.
  ReadOptions reading{.reads_truth = true};
};

/// The training and the held-out events never share a recorded background.
struct Sample {
  Events training;
  Events held_out;
  std::uint64_t hash = 0;  ///< Covers only the wires and the truth, so a CSV and its `.hits` file agree.
};

/// The `most` lowest fingerprints of the events, in rising order. An event's fingerprint is the hash of its
/// wires. A few fingerprints are enough to recognise a sample that has many of the same events.
std::vector<std::string> fingerprints_of(const Events& events, std::size_t most);
/// Whether this text contains the fingerprint of any of the events.
bool has_fingerprinted_event(const Events& events, std::string_view fingerprints);

/// Reads and splits event files. Throws, with the reason, if they cannot be trained on. With a `held_out` of
/// 1 there are no training events.
Sample load_sample(std::span<const std::string> paths, const Chamber& chamber, const SampleSettings& settings,
                   std::uint64_t seed);

}  // namespace mdctrig::train
