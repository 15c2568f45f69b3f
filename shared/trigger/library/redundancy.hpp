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

/// Removes duplicates, and templates that another template covers. The rest stay in order, and together keep
/// the same hits as before.
std::vector<Template> without_redundant(std::span<const Template> templates);

}  // namespace mdctrig
