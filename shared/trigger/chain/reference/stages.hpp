#pragma once

#include "mdctrig/chain/conditions.hpp"
#include "mdctrig/chain/reference/event.hpp"
#include "mdctrig/library/library.hpp"

namespace mdctrig::reference {

/// Starts an event whose wires are all the chamber's: keeps the hits that the conditions allow, and makes
/// the grid of those and of the dead wires that count as hit.
void condition(const Chamber& chamber, const Conditions& conditions, Event& event);

/// The templates of one superlayer.
struct Templates {
  Templates(const Library& library, int superlayer);

  std::vector<Mask> triggers;
  std::vector<Mask> recoveries;
  std::vector<std::uint16_t> numbers;
  bool some_recover_nothing = false;
};

/// Finds the firings, and keeps only the hits that one of them retains.
void match(const Chamber& chamber, std::span<const Templates> by_superlayer, Event& event);

/// Keeps only the hits that score at least the threshold. The event has the columns that the network reads.
void confirm(const Chamber& chamber, const Network& network, Event& event);

/// The segments of the hits that are still kept.
std::vector<Segment> emit(const Library& library, const Event& event);

void compact(ByteView column, std::size_t width, const std::uint64_t* keep, std::span<std::byte> kept);

}  // namespace mdctrig::reference
