// What a library keeps of the hard cases, against the floor of each kind.
#pragma once

#include "mdctrig/training/hard_cases.hpp"
#include "mdctrig/training/score.hpp"

namespace mdctrig::train {

/// A floor says nothing about a part of the signal that has fewer hits.
inline constexpr double fewest_floor_hits = 1000;

/// Hard cases to judge by, in which only the hits at risk are signal. So their score has a draw for each
/// kind. `events` must be ones that the library was not trained on, and `columns` those that it reads.
Events hard_cases_to_judge(const Events& events, const Chamber& chamber, const Conditions& conditions,
                           std::uint16_t columns);

/// The highest threshold at which each kind meets the floor that goes with `retention`. A kind is left out if
/// the templates alone take most of the loss that it is allowed, since meeting its floor would take a
/// threshold that rejects nothing.
std::int32_t highest_threshold_for_floors(const ScoredHits& hard_cases, double retention);

/// A heading and a line for each kind, with its retention and its floor.
std::string describe_hard_cases(Draws by_kind, double retention);

}  // namespace mdctrig::train
