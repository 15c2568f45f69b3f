#pragma once

#include <span>
#include <vector>

#include "mdctrig/library/library.hpp"

namespace mdctrig {

/// Whether `a` fires wherever `b` does, and retains all that `b` retains.
constexpr bool covers(const Template& a, const Template& b) {
  return (a.trigger & ~b.trigger) == 0 && (b.recovery & ~a.recovery) == 0 &&
         (b.superlayers & ~a.superlayers) == 0;
}

/// Drops repeats, and templates that another covers. The rest keep their order, and keep the same hits.
std::vector<Template> without_redundant(std::span<const Template> templates);

}  // namespace mdctrig
