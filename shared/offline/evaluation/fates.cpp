#include "mdctrig/evaluation/fates.hpp"

#include <algorithm>
#include <cassert>
#include <set>

#include "mdctrig/event/frame_builder.hpp"
#include "mdctrig/filter/filter.hpp"

namespace mdctrig {
namespace {

EventFates all_kept(const Frame& event) {
  assert(event.header.events == 1);
  EventFates fates{.labelled = event.has(content::track)};
  for (std::size_t i = 0; i < event.header.hits; ++i)
    fates.hits.push_back({event.wires[i], fates.labelled && event.track[i] != 0, Fate::kept});
  return fates;
}

/// The event with each hit's index for its track, which no stage reads.
Bytes with_numbered_hits(const Frame& event) {
  std::vector<Hit> hits;
  for (std::size_t i = 0; i < event.header.hits; ++i)
    hits.emplace_back(hit_at(event, i)).track = static_cast<std::int32_t>(i);
  FrameBuilder builder(
      {.content = static_cast<std::uint16_t>((event.header.content & content::measured) | content::track),
       .chamber = event.header.chamber},
      1);
  Bytes bytes;
  builder.add(event.header.run, event.numbers[0], 0, hits, bytes);
  return bytes;
}

/// Keeps whatever the conditions leave.
Library keep_all(const Chamber& chamber) {
  std::vector<Template> templates(max_rows);
  for (int row = 0; row < max_rows; ++row) templates[row] = {cell_bit(row, 0), cell_bit(row, 0)};
  return {chamber, templates};
}

}  // namespace

std::size_t EventFates::count(Fate fate) const { return std::ranges::count(hits, fate, &Hit::fate); }

EventFates decide_fates(const Backend& backend, const Rule& rule, const Frame& event, bool as_daemon) {
  EventFates fates = all_kept(event);
  fates.passes_through = rule.conditions().passes_through(event.header.run, event.numbers[0]);
  const Conditions conditions = rule.conditions().without_prescale();
  Filter filter(backend, rule.chamber());
  const FilterStatistics statistics =
      filter.run(Rule(backend, rule.library(), conditions), {&event, 1}, fates.output);
  if (!as_daemon) refuse_unsuited(rule, statistics, "the event");
  if ((view_frame(fates.output).flags[0] & flag::whole) != 0) return fates;

  const Bytes numbered = with_numbered_hits(event);
  const Frame in = view_frame(numbered);
  for (EventFates::Hit& hit : fates.hits) hit.fate = Fate::conditions;
  for (const auto& [library, fate_if_passed] :
       {std::pair{keep_all(rule.chamber()), Fate::templates},
        std::pair{rule.library().without_network(), Fate::network}, std::pair{rule.library(), Fate::kept}}) {
    Bytes output;
    filter.run(Rule(backend, library, conditions), {&in, 1}, output);
    for (const std::int32_t index : view_frame(output).track) fates.hits[index].fate = fate_if_passed;
  }
  return fates;
}

EventFates recorded_fates(const Chamber& chamber, const Frame& event) {
  EventFates fates = all_kept(event);
  fates.recorded = true;
  append(fates.output, event.bytes);
  if (!event.has(content::hits_omitted) || (event.flags[0] & flag::whole) != 0) return fates;

  fates.labelled = false;
  std::set<Wire> wires;
  for (std::size_t i = 0; i < event.header.segments; ++i) {
    const Window window = event.segment_windows[i];
    for (int cell = 0; cell < max_rows * window_columns; ++cell) {
      if ((event.segment_hits[i] >> cell & 1) == 0) continue;
      const Cell place{superlayer_of(window), cell / window_columns,
                       column_of(window) + cell % window_columns};
      if (const auto wire = chamber.wire_at(place)) wires.insert(*wire);
    }
  }
  for (const Wire wire : wires) fates.hits.push_back({wire, false, Fate::kept});
  return fates;
}

}  // namespace mdctrig
