#pragma once

#include <vector>

#include "mdctrig/match/cpu/workspace.hpp"

namespace mdctrig::cpu {

/// The vector matcher, compiled for one instruction set. `match` is one pass, as Matcher::match.
struct Kernel {
  const char* instruction_set;
  std::size_t (*match)(const Tables& tables, Workspace& work, Batch& batch, std::size_t first);
};

/// Those that this host can run, best first.
std::vector<Kernel> host_kernels();

}  // namespace mdctrig::cpu
