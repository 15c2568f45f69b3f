#include "trainer/sample.hpp"

#include <algorithm>
#include <cmath>

#include "mdctrig/event/event_file.hpp"
#include "mdctrig/io/error.hpp"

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

void check_truth(const std::string& path, const Frame& frame, const PtRange& range) {
  if (!frame.has(content::track))
    throw Error("{} has no truth: training needs a track column, with 0 for background", path);
  if (range.restricts() && !frame.has(content::pt_mev))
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

}  // namespace

void Events::add(std::span<const Hit> hits, const PtRange& range) {
  for (const Hit& hit : hits) {
    wires.push_back(hit.wire);
    labels.push_back(label_of(hit, range));
    tracks.push_back(hit.track);
  }
  hit_begin.push_back(wires.size());
}

Sample load_sample(std::span<const std::string> paths, const Chamber& chamber, const SampleSettings& settings,
                   std::uint64_t seed) {
  Sample sample;
  std::vector<Hit> hits;
  for (const std::string& path : paths) {
    for (EventReader reader(path, chamber); const auto frame = reader.next();) {
      check_truth(path, *frame, settings.pt);
      for (std::size_t event = 0; event < frame->header.events; ++event) {
        gather_hits(path, *frame, event, chamber, hits);
        // The hits choose the side, so an event that is given twice cannot be on both.
        const double draw = std::ldexp(chain(seed, frame->wires_of(event)), -64);
        (draw < settings.held_out ? sample.held_out : sample.training).add(hits, settings.pt);

        const std::size_t first = frame->hit_begin[event];
        sample.hash =
            chain(chain(sample.hash, frame->wires_of(event)), frame->track.subspan(first, hits.size()));
        if (frame->has(content::pt_mev))
          sample.hash = chain(sample.hash, frame->pt_mev.subspan(first, hits.size()));
      }
    }
  }

  const auto has_signal = [](const Events& events) { return std::ranges::any_of(events.labels, is_signal); };
  const std::size_t events = sample.training.size() + sample.held_out.size();
  const char* in_range = settings.pt.restricts() ? " between --pt-min and --pt-max (in MeV/c)" : "";
  if (!has_signal(sample.training) && !has_signal(sample.held_out))
    throw Error("the sample's {} events have no hit of a track{}", events, in_range);
  if (!has_signal(sample.training) || !has_signal(sample.held_out))
    throw Error("too few segments: of {} events, too few have a track{} to train on some and hold others out",
                events, in_range);
  return sample;
}

}  // namespace mdctrig::train
