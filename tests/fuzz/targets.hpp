// Fuzz targets. Each gives its input to a reader, accepts a proper refusal, and throws std::logic_error if
// accepted input violates an invariant. tools/fuzz searches for such input; the ordinary suite replays
// corpus/.
#pragma once

#include <array>
#include <string_view>

#include "mdctrig/io/bytes.hpp"

namespace mdctrig::fuzz {

/// Each returns whether the reader accepted the input.
bool frame(ByteView input);
bool blob(ByteView input);
bool hits(ByteView input);
bool geometry(ByteView input);
bool library(ByteView input);
bool conditions(ByteView input);
bool menu(ByteView input);
bool settings(ByteView input);
bool keys(ByteView input);
bool link_receiver(ByteView input);
bool link_sender(ByteView input);

struct Target {
  std::string_view name;
  bool (*run)(ByteView input);
};

inline constexpr auto targets = std::to_array<Target>({
    {"frame", frame},
    {"blob", blob},
    {"hits", hits},
    {"geometry", geometry},
    {"library", library},
    {"conditions", conditions},
    {"menu", menu},
    {"settings", settings},
    {"keys", keys},
    {"link_receiver", link_receiver},
    {"link_sender", link_sender},
});

}  // namespace mdctrig::fuzz
