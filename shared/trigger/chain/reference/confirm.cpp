#include "mdctrig/chain/reference/stages.hpp"
#include "mdctrig/network/reference.hpp"

namespace mdctrig::reference {

void confirm(const Chamber& chamber, const Network& network, Event& event) {
  const EventHits& hits = event.hits;
  std::vector<network::GatedHit> gated;
  for (std::size_t hit = 0; hit < hits.wires.size(); ++hit)
    if (event.keeps(hit))
      gated.push_back({hits.wires[hit], network.tdc ? hits.tdc[hit] : 0, network.adc ? hits.adc[hit] : 0});

  const std::vector scores = network::reference_scores(network, chamber, event.grid.wires(chamber), gated);
  auto score = scores.begin();
  for (Verdict& verdict : event.verdicts)
    if (verdict.fate == Fate::kept)
      verdict = {*score >= network.threshold ? Fate::kept : Fate::network, *score++};
}

}  // namespace mdctrig::reference
