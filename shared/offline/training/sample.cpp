#include "mdctrig/training/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/event/seen_events.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/retention/shared_background.hpp"
#include "mdctrig/training/overlapping_backgrounds.hpp"

namespace mdctrig::train {
namespace {

Label label_of(const Hit& hit, const PtRange& range) {
  if (hit.track == 0) return background;
  if (!(hit.pt_mev > 0)) return range.restricts() ? ignored : unknown_pt;
  if (hit.pt_mev < range.min || hit.pt_mev > range.max) return ignored;
  return std::ranges::upper_bound(pt_edges, hit.pt_mev) - pt_edges.begin() - 1;
}

template <class T>
std::uint64_t chain(std::uint64_t so_far, std::span<const T> values) {
  const std::array both{so_far, hash(std::as_bytes(values))};
  return hash(std::as_bytes(std::span(both)));
}

std::uint64_t fingerprint_of(std::span<const Wire> wires) {
  auto sorted = std::ranges::to<std::vector>(wires);
  std::ranges::sort(sorted);
  return hash(std::as_bytes(std::span(sorted)));
}

template <class T>
std::uint64_t chain(std::uint64_t so_far, std::span<const Hit> hits, T Hit::* column) {
  const auto values = std::ranges::to<std::vector>(hits | std::views::transform(column));
  return chain(so_far, std::span(values));
}

void check_columns(const std::string& path, const Frame& frame, const SampleSettings& settings) {
  if (!frame.has(settings.columns))
    throw Error("{} has no {} column", path,
                hit_column_names(settings.columns & ~frame.header.content, " or "));
  if (!frame.has(content::track))
    throw Error("{} has no truth: training needs a track column, with 0 for background", path);
  if (settings.pt.restricts() && !frame.has(content::pt_mev))
    throw Error("{} has no pt_mev column, which --pt-min and --pt-max need", path);
}

void gather_hits(const std::string& path, const Frame& frame, std::size_t event, const Chamber& chamber,
                 std::vector<Hit>& hits) {
  if (const std::size_t count = frame.wires_of(event).size(); count > max_input_frame_bytes / sizeof(Wire))
    throw Error("{}: event {} has {} hits, too many for a frame of 4 MiB", path, frame.numbers[event], count);
  hits.clear();
  for (std::size_t i = frame.hit_begin[event]; i < frame.hit_begin[event + 1]; ++i) {
    const Hit& hit = hits.emplace_back(hit_at(frame, i));
    if (!chamber.has(hit.wire))
      throw Error("{}: event {} has wire {} of layer {}, which {} lacks; is --geometry right?", path,
                  frame.numbers[event], number_of(hit.wire), layer_of(hit.wire), chamber.describe());
  }
}

/// Splits the events, keeping those of one name together. Names are hashes, so holding out the lowest names
/// is a random choice. The held-out events are counted if the share must be met `exactly`, or if events share
/// names. Otherwise each name is held out if its value lies in the lowest `held_out` of the range.
void split(const Events& events, std::span<const std::uint64_t> names, double held_out, bool exactly,
           Sample& sample) {
  constexpr std::size_t fewest_draws = 2;  // On each side, since an error cannot be estimated from one draw.
  struct Group {
    std::size_t events = 0;
    Events* side = nullptr;
    std::uint32_t draw = 0;
  };
  std::map<std::uint64_t, Group> groups;
  for (const std::uint64_t name : names) ++groups[name].events;
  const std::size_t fewest_training = held_out < 1 ? fewest_draws : 0;
  if (groups.size() < events.size() && groups.size() < fewest_draws + fewest_training)
    throw Error(
        "the sample's {} events repeat the background of only {}: it takes {} different ones to judge a "
        "library",
        events.size(), groups.size(), fewest_draws + fewest_training);

  const bool by_count = exactly || groups.size() < events.size();
  std::size_t held_events = 0;
  std::uint32_t held_draws = 0;
  std::uint32_t training_draws = 0;
  for (auto& [name, group] : groups) {
    const bool drawn = by_count ? held_events < held_out * events.size() : std::ldexp(name, -64) <= held_out;
    const bool wanted = drawn || held_draws < fewest_draws;
    const bool hold = wanted && held_draws + fewest_training < groups.size();
    group.side = hold ? &sample.held_out : &sample.training;
    group.draw = hold ? held_draws++ : training_draws++;
    held_events += hold ? group.events : 0;
  }
  for (std::size_t event = 0; event < events.size(); ++event) {
    const Group& group = groups[names[event]];
    group.side->add(events, event, group.draw);
  }
}

}  // namespace

void Events::add(std::span<const Hit> hits, const PtRange& range) {
  for (const Hit& hit : hits) {
    wires.push_back(hit.wire);
    labels.push_back(label_of(hit, range));
    tracks.push_back(hit.track);
    if (columns & content::tdc) tdc.push_back(hit.tdc);
    if (columns & content::adc) adc.push_back(hit.adc);
  }
  end_event(size());
}

void Events::add(const Events& from, std::size_t event, std::uint32_t draw) {
  assert(columns == from.columns);
  const auto copy = [&](const auto& source, auto& to) {
    to.insert(to.end(), source.begin() + from.hit_begin[event], source.begin() + from.hit_begin[event + 1]);
  };
  copy(from.wires, wires);
  copy(from.labels, labels);
  copy(from.tracks, tracks);
  if (columns & content::tdc) copy(from.tdc, tdc);
  if (columns & content::adc) copy(from.adc, adc);
  end_event(draw);
}

void Events::add_hit(const Events& from, std::size_t hit) {
  wires.push_back(from.wires[hit]);
  labels.push_back(from.labels[hit]);
  tracks.push_back(from.tracks[hit]);
  if (columns & content::tdc) tdc.push_back(from.tdc[hit]);
  if (columns & content::adc) adc.push_back(from.adc[hit]);
}

void Events::end_event(std::uint32_t draw) {
  draws.push_back(draw);
  hit_begin.push_back(wires.size());
}

std::size_t Events::draw_count() const { return draws.empty() ? 0 : std::ranges::max(draws) + 1; }

std::vector<std::string> fingerprints_of(const Events& events, std::size_t most) {
  std::set<std::uint64_t> hashes;
  for (std::size_t event = 0; event < events.size(); ++event)
    if (events.wires_of(event).size() >= SeenEvents::distinctive_hits)
      hashes.insert(fingerprint_of(events.wires_of(event)));
  std::vector<std::string> fingerprints;
  for (const std::uint64_t fingerprint : hashes | std::views::take(std::min(most, hashes.size())))
    fingerprints.push_back(fmt::format("{:016x}", fingerprint));
  return fingerprints;
}

bool has_fingerprinted_event(const Events& events, std::string_view fingerprints) {
  return std::ranges::any_of(std::views::iota(0UZ, events.size()), [&](std::size_t event) {
    const std::span<const Wire> wires = events.wires_of(event);
    // The libraries of release 1.1 have fingerprints of the wires in the order that they came in.
    return fingerprints.contains(fmt::format("{:016x}", fingerprint_of(wires))) ||
           fingerprints.contains(fmt::format("{:016x}", hash(std::as_bytes(wires))));
  });
}

Sample load_sample(std::span<const std::string> paths, const Chamber& chamber, const SampleSettings& settings,
                   std::uint64_t seed) {
  Events all{.columns = settings.columns};
  Sample sample{.training = all, .held_out = all};
  SharedBackground backgrounds;
  std::vector<std::uint64_t> names;
  std::vector<Hit> hits;
  for (const std::string& path : paths) {
    for (EventReader reader(path, chamber, settings.reading.for_one_of(paths, path));
         const auto frame = reader.next();) {
      check_columns(path, *frame, settings);
      for (std::size_t event = 0; event < frame->header.events; ++event) {
        gather_hits(path, *frame, event, chamber, hits);
        all.add(hits, settings.pt);
        // Hits have no order, so neither names nor the sample's hash may depend on it.
        std::ranges::sort(hits, {}, [](const Hit& hit) { return std::pair(hit.wire, hit.track); });
        // The name is a hash of the hits, so an event that is given twice also stays on one side.
        names.push_back(
            backgrounds.first_with({*frame, event, chamber.wire_count()}, chain(seed, hits, &Hit::wire)));
        sample.hash = chain(chain(sample.hash, hits, &Hit::wire), hits, &Hit::track);
        if (frame->has(content::pt_mev)) sample.hash = chain(sample.hash, hits, &Hit::pt_mev);
      }
    }
  }
  join_overlapping_backgrounds(all, chamber.wire_count(), names);
  const double held_out =
      settings.held_out.value_or(std::clamp(250.0 / std::max<double>(all.size(), 1), 0.2, 0.5));
  split(all, names, held_out, !settings.held_out, sample);

  const auto has_signal = [](const Events& events) { return std::ranges::any_of(events.labels, is_signal); };
  const std::size_t events = all.size();
  const char* in_range = settings.pt.restricts() ? " between --pt-min and --pt-max (in MeV/c)" : "";
  if (!has_signal(all)) throw Error("the sample's {} events have no hit of a track{}", events, in_range);
  if ((held_out < 1 && !has_signal(sample.training)) || !has_signal(sample.held_out))
    throw Error("too few segments: of {} events, too few have a track{} to train on some and hold others out",
                events, in_range);
  return sample;
}

}  // namespace mdctrig::train
