#include "mdctrig/match/outcome.hpp"

namespace mdctrig {

std::vector<Outcome> outcomes(const Backend& backend, const Library& library,
                              std::span<const std::vector<Wire>> events) {
  const auto matcher = backend.make_matcher(library);
  const auto batch = backend.make_batch(library.chamber());
  for (const auto& wires : events) batch->add(wires);
  const BatchMemory& memory = batch->memory();

  std::vector<Outcome> all;
  while (all.size() < events.size()) {
    const std::size_t end = matcher->match(*batch, all.size());
    for (std::size_t event = all.size(); event < end; ++event) {
      const std::uint64_t* bits = &memory.kept_bits[memory.first_kept_word(event)];
      Outcome& outcome = all.emplace_back(Outcome{
          .unjudged = memory.unjudged[event] != 0,
          .kept = {&memory.kept_wires[memory.kept_begin[event]],
                   &memory.kept_wires[memory.kept_begin[event + 1]]},
          .kept_bits = {bits, bits + (events[event].size() + 63) / 64},
      });
      for (std::size_t i = memory.segment_begin[event]; i < memory.segment_begin[event + 1]; ++i)
        outcome.segments.push_back(
            {memory.segment_windows[i], memory.segment_templates[i], memory.segment_hits[i]});
    }
  }
  return all;
}

}  // namespace mdctrig
