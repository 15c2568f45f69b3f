#pragma once

#include <array>
#include <utility>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig {

/// An event's run and number.
using EventName = std::pair<std::int64_t, std::uint64_t>;

struct EventNameHash {
  std::size_t operator()(const EventName& name) const {
    const std::array words{static_cast<std::uint64_t>(name.first), name.second};
    return hash(std::as_bytes(std::span(words)));
  }
};

}  // namespace mdctrig
