#include "mdctrig/match/backend.hpp"

namespace mdctrig {

std::unique_ptr<Backend> cpu_backend() { return reference_backend(); }

}  // namespace mdctrig
