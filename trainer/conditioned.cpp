#include "trainer/conditioned.hpp"

namespace mdctrig::train {

void condition_event(const Events& events, std::size_t event, const Chamber& chamber,
                     const Conditions& conditions, reference::Event& state) {
  state.hits = {.wires = events.wires_of(event)};
  if (events.columns & content::tdc) state.hits.tdc = events.tdc.data() + events.hit_begin[event];
  reference::condition(chamber, conditions, state);
}

Events conditioned(const Events& events, const Chamber& chamber, const Conditions& conditions) {
  Events result;
  reference::Event state(chamber);
  for (std::size_t event = 0; event < events.size(); ++event) {
    condition_event(events, event, chamber, conditions, state);
    for (std::size_t i = 0; i < state.verdicts.size(); ++i)
      if (state.keeps(i)) result.add_hit(events, events.hit_begin[event] + i);
    for (const Wire wire : conditions.dead) {
      if (!state.grid.has(chamber.cell(wire))) continue;
      result.wires.push_back(wire);
      result.labels.push_back(ignored);
      result.tracks.push_back(0);
    }
    result.end_event(events.draws[event]);
  }
  return result;
}

}  // namespace mdctrig::train
