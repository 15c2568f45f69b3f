#pragma once

#include "mdctrig/chain/backend.hpp"

namespace mdctrig {

struct BackendChoice {
  std::unique_ptr<Backend> backend;
  std::string description;  ///< The backend and its hardware, and for "auto" the reason for the choice.
};

/// Opens the backend "reference", "cpu", "cuda" or "auto". A GPU is used only if it agrees with the reference
/// on a test batch with `library`. Otherwise "auto" falls back to the CPU, and "cuda" throws.
BackendChoice choose_backend(const std::string& name, const Library& library, int device = 0);

/// Whether `backend` gives the reference's output on random events, from empty to every wire hit, with and
/// without dead wires and a time window.
bool agrees_with_reference(const Backend& backend, const Library& library);

}  // namespace mdctrig
