#include "mdctrig/evaluation/fates.hpp"

#include <algorithm>
#include <cassert>
#include <set>

#include "mdctrig/filter/filter.hpp"
#include "mdctrig/segments/segments.hpp"

namespace mdctrig {
namespace {

EventFates all_kept(const Frame& event) {
  assert(event.header.events == 1);
  EventFates fates{.labelled = event.has(content::track)};
  for (std::size_t i = 0; i < event.header.hits; ++i)
    fates.hits.push_back({event.wires[i], fates.labelled && event.track[i] != 0, Fate::kept});
  return fates;
}

}  // namespace

std::size_t EventFates::count(Fate fate) const { return std::ranges::count(hits, fate, &Hit::fate); }

EventFates decide_fates(const Backend& backend, const Rule& rule, const Frame& event, bool as_daemon) {
  EventFates fates = all_kept(event);
  fates.passes_through = rule.conditions().passes_through(event.header.run, event.numbers[0]);
  fates.field_tesla = rule.tracking().transform(&TrackerSetup::field_tesla);
  const Forward forward = Forward::both.with(rule.tracking() ? content::tracks : 0);
  Filter filter(backend, rule.chamber(), forward);
  const FilterStatistics statistics =
      filter.run(Rule(backend, rule.library(), rule.conditions().without_prescale(), forward), {&event, 1},
                 fates.output);
  if (!as_daemon) refuse_unsuited(rule, statistics, "the event");
  if ((view_frame(fates.output).flags[0] & flag::whole) != 0) return fates;

  Buffer<Verdict> verdicts;
  filter.judge(rule, event, verdicts);
  for (std::size_t hit = 0; hit < verdicts.size(); ++hit) fates.hits[hit].fate = verdicts[hit].fate;
  return fates;
}

EventFates recorded_fates(const Chamber& chamber, const Frame& event) {
  EventFates fates = all_kept(event);
  fates.recorded = true;
  append(fates.output, event.bytes);
  std::set<Wire> wires;  // Finding them also refuses segments that do not fit the chamber.
  for (std::size_t i = 0; i < event.header.segments; ++i)
    wires.insert_range(segment_wires(chamber, event.segment_windows[i], event.segment_hits[i]));
  if (!event.has(content::hits_omitted) || (event.flags[0] & flag::whole) != 0) return fates;

  fates.labelled = false;
  for (const Wire wire : wires) fates.hits.push_back({wire, false, Fate::kept});
  return fates;
}

}  // namespace mdctrig
