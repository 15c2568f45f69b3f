#include "mdctrig/library/redundancy.hpp"

#include <algorithm>

namespace mdctrig {

std::vector<Template> without_redundant(std::span<const Template> templates) {
  std::vector<Template> kept;
  for (const Template& next : templates) {
    if (std::ranges::any_of(kept, [&](const Template& one) { return covers(one, next); })) continue;
    std::erase_if(kept, [&](const Template& one) { return covers(next, one); });
    kept.push_back(next);
  }
  return kept;
}

}  // namespace mdctrig
