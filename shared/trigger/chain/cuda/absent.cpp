#include "mdctrig/chain/backend.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

std::unique_ptr<Backend> cuda_backend(int /*device*/) { throw Error("this build has no CUDA"); }

}  // namespace mdctrig
