#pragma once

#include "mdctrig/chain/backend.hpp"

namespace mdctrig {

struct BackendChoice {
  std::unique_ptr<Backend> backend;
  std::string description;  ///< Which backend, on what, and for "auto" why.
};

/// Opens "reference", "cpu", "cuda" or "auto". A GPU is taken only if it agrees with the reference on a test
/// batch under `library`. If it does not, "auto" takes the CPU and "cuda" throws.
BackendChoice choose_backend(const std::string& name, const Library& library, int device = 0);

/// Whether `backend` gives the reference's output on made-up events, from empty to fully lit, with and
/// without made-up conditions.
bool agrees_with_reference(const Backend& backend, const Library& library);

}  // namespace mdctrig
