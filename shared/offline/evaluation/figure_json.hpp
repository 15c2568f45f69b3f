#pragma once

#include <nlohmann/json.hpp>

#include "mdctrig/retention/tally.hpp"

namespace mdctrig {

/// Gives `object` a figure under `key`, and its error under `key` with "_error". A NaN becomes null.
inline void put(nlohmann::ordered_json& object, const std::string& key, const Figure& figure) {
  object[key] = figure.value;
  object[key + "_error"] = figure.error;
}

}  // namespace mdctrig
