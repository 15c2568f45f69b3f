#include "trainer/refine/search.hpp"

#include <algorithm>
#include <tuple>

#include "trainer/bits.hpp"

namespace mdctrig::train {
namespace {

/// How many of the edits that look best are worked out exactly.
constexpr std::size_t exact_edits = 5;
/// A new pattern is grown from the best of this many seeds, by at most this many edits.
constexpr std::size_t seeds_per_pattern = 8;
constexpr int edits_per_pattern = 4;

/// The pattern that gains most; the first of them if several tie.
Pattern best_of(std::span<const Pattern> patterns) { return std::ranges::max(patterns, {}, &Pattern::gain); }

}  // namespace

Search::Search(Objective& objective, std::span<const Template> start, int min_trigger, Random& random)
    : objective_(objective), min_trigger_(min_trigger), random_(random) {
  for (const Template& each : start) {
    if (std::popcount(each.trigger) < min_trigger) continue;
    const Patch trigger = transposed(each.trigger);
    const int shift = shift_to_centre(trigger);
    patterns_.push_back({shifted(trigger, shift), shifted(transposed(each.recovery), shift),
                         each.superlayers & objective.every_superlayer()});
    objective_.add(patterns_.back());
  }
}

Pattern Search::refitted(const Pattern& pattern) {
  return objective_.complete({&pattern.trigger, 1}, pattern.superlayers).front();
}

Pattern Search::edited(const Pattern& pattern) {
  std::vector<Patch> bases{pattern.trigger};
  // A base of one cell fires so often that it would take longer than all the others.
  if (std::popcount(pattern.trigger) > 2)
    for (const int cell : SetBits(pattern.trigger)) bases.push_back(pattern.trigger ^ bit(cell));
  const std::uint64_t superlayers =
      pattern.superlayers != 0 ? pattern.superlayers : objective_.every_superlayer();

  std::vector<Patch> triggers{pattern.trigger};
  for (const Patch trigger : objective_.extend(bases, superlayers, exact_edits))
    if (trigger != pattern.trigger && std::popcount(trigger) >= min_trigger_) triggers.push_back(trigger);
  // Shifting pays only if it makes room beside a recovery that touches the window's edge.
  const int shift = random_.sign();
  const auto room_behind = shift > 0 ? room_before : room_after;
  const auto room_ahead = shift > 0 ? room_after : room_before;
  if (room_behind(pattern.recovery) == 0 && room_ahead(pattern.trigger) > 0)
    triggers.push_back(shifted(pattern.trigger, shift));
  return best_of(objective_.complete(triggers, superlayers));
}

void Search::replace(Pattern& pattern, Pattern (Search::*move)(const Pattern&)) {
  objective_.remove(pattern);
  pattern = (this->*move)(pattern);
  objective_.add(pattern);
}

void Search::refit_recoveries() {
  for (Pattern& pattern : patterns_) replace(pattern, &Search::refitted);
}

void Search::edit_triggers() {
  for (Pattern& pattern : patterns_) replace(pattern, &Search::edited);
}

void Search::grow(std::size_t count) {
  for (std::size_t i = 0; i < count && size() < max_templates; ++i) {
    const int cells = std::max(min_trigger_, 3 + random_.below(2));
    std::vector<Patch> triggers;
    std::uint64_t superlayers = 0;
    for (const Pattern& seed : objective_.seeds(seeds_per_pattern, cells, random_)) {
      if (std::popcount(seed.trigger) < min_trigger_) continue;
      triggers.push_back(seed.trigger);
      superlayers |= seed.superlayers;
    }
    if (triggers.empty()) continue;

    Pattern pattern = best_of(objective_.complete(triggers, superlayers));
    for (int edit = 0; edit < edits_per_pattern; ++edit) {
      const Patch before = pattern.trigger;
      pattern = edited(pattern);
      if (pattern.trigger == before) break;
    }
    objective_.add(patterns_.emplace_back(pattern));
  }
}

void Search::prune(std::size_t count, float least_gain) {
  // Dropping one pattern raises the gains of the others, so the weakest is refitted before it is dropped.
  std::vector<Patch> fresh;
  while (!patterns_.empty()) {
    const auto weakest = std::ranges::min_element(patterns_, {}, &Pattern::gain);
    if (size() <= count && weakest->gain > least_gain) return;
    if (weakest->superlayers != 0 && !std::ranges::contains(fresh, weakest->trigger)) {
      fresh.push_back(weakest->trigger);
      replace(*weakest, &Search::refitted);
    } else {
      objective_.remove(*weakest);
      patterns_.erase(weakest);
      fresh.clear();
    }
  }
}

std::vector<Template> Search::templates() const {
  std::vector<Pattern> sorted = patterns_;
  std::ranges::sort(sorted, {},
                    [](const Pattern& p) { return std::tuple(-p.gain, p.trigger, p.superlayers); });
  std::vector<Template> templates;
  for (const Pattern& pattern : sorted) {
    if (pattern.superlayers == 0) continue;
    templates.push_back(pattern.to_template());
    if (pattern.superlayers == objective_.every_superlayer()) templates.back().superlayers = all_superlayers;
  }
  return templates;
}

}  // namespace mdctrig::train
