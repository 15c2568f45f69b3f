#include "mdctrig/evaluation/clusters.hpp"

#include <bitset>

namespace mdctrig {

std::vector<int> background_cluster_sizes(const Chamber& chamber, const Frame& frame, std::size_t event) {
  std::bitset<max_layers * max_wires> waiting;
  for (std::size_t i = frame.hit_begin[event]; i < frame.hit_begin[event + 1]; ++i) {
    if (chamber.has(frame.wires[i]) && (frame.track.empty() || frame.track[i] == 0))
      waiting.set(frame.wires[i]);
  }

  std::vector<int> sizes;
  std::vector<Wire> cluster;
  const auto join = [&](std::optional<Wire> wire) {
    if (!wire || !waiting[*wire]) return;
    waiting.reset(*wire);
    cluster.push_back(*wire);
  };
  for (const Wire seed : frame.wires_of(event)) {
    cluster.clear();
    join(seed);
    for (std::size_t next = 0; next != cluster.size();) {
      const auto [superlayer, row, column] = chamber.cell(cluster[next++]);
      for (int i = 0; i < 9; ++i) join(chamber.wire_at({superlayer, row + i / 3 - 1, column + i % 3 - 1}));
    }
    if (!cluster.empty()) sizes.push_back(static_cast<int>(cluster.size()));
  }
  return sizes;
}

}  // namespace mdctrig
