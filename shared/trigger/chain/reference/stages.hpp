#pragma once

#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/chain/reference/event.hpp"
#include "mdctrig/library/library.hpp"

namespace mdctrig::reference {

/// The first stage. Keeps the hits that the conditions allow, and builds the grid from those hits and from
/// the dead wires that count as hit. Every wire of the event must exist in the chamber.
void condition(const Chamber& chamber, const Conditions& conditions, Event& event);

/// The templates of one superlayer.
struct Templates {
  Templates(const Library& library, int superlayer);

  std::vector<Mask> triggers;
  std::vector<Mask> recoveries;
  std::vector<std::uint16_t> numbers;
  bool some_recover_nothing = false;
};

/// Finds the windows in which a template fires, and keeps only the hits that such a window retains.
void match(const Chamber& chamber, std::span<const Templates> by_superlayer, Event& event);

/// Keeps only the hits that score at least the threshold. The event must have the columns that the network
/// reads.
void confirm(const Chamber& chamber, const Network& network, Event& event);

/// The segments of the hits that are still kept.
std::vector<Segment> emit(const Library& library, const Event& event);

void compact(ByteView column, std::size_t width, const std::uint64_t* keep, std::span<std::byte> kept);

}  // namespace mdctrig::reference
