#include "trainer/refine/goals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "mdctrig/training/hard_case_floors.hpp"

namespace mdctrig::train {
namespace {

constexpr double least_weight = 0.01;
constexpr double most_weight = 10'000;
/// The limit on a floor's factor, so that a floor that cannot be reached does not cost all the rejection.
constexpr double most_factor = 16;
/// Aiming just inside a goal makes most rounds meet it.
constexpr double aim = 0.99;
constexpr double floor_aim = 0.96;

/// A starting weight for a signal hit. It has the right order of magnitude if signal and background have
/// about as many hits.
double likely_weight(double retention) { return std::min(0.1 / (1 - retention), most_weight); }

double correction(double loss, double allowed, double pace) {
  return std::clamp(std::pow(loss / std::max(allowed, 1e-9), pace), 0.5, 2.0);
}

}  // namespace

bool Standing::better_than(const Standing& other) const {
  const auto rank = [](const Standing& s) {
    return s.retention_met ? std::tuple(1, -std::ssize(s.missed_floors), s.training.rejection())
                           : std::tuple(0, std::ptrdiff_t{0}, s.assured_retention);
  };
  return rank(*this) > rank(other);
}

Goals::Goals(const GoalSettings& settings, std::size_t superlayers)
    : settings_(settings), signal_weight_(likely_weight(settings.retention)) {
  const double floor = settings.usual_floor();
  std::ranges::sort(settings_.pt_floors);
  for (Label label = 0; label < unknown_pt; ++label) {
    floors_.push_back({pt_interval_name(label), floor});
    for (const auto& [from, retention] : settings_.pt_floors)
      if (pt_edges[label] >= from) floors_.back().retention = retention;
  }
  floors_.push_back({"unknown pT", 0});
  for (Label label = first_hard_case; is_signal(label); ++label) {
    const HardCaseKind& kind = hard_case_kind(label);
    floors_.push_back({fmt::format("the hard case '{}'", kind.name), kind.floor(settings.retention)});
  }
  for (std::size_t superlayer = 0; superlayer < superlayers; ++superlayer)
    floors_.push_back({fmt::format("superlayer {}", superlayer), floor});
}

std::vector<double> Goals::losses(const Standing& standing) {
  std::vector<double> losses;
  const auto add = [&](Count count, const Count& held_out) {
    count += held_out;
    losses.push_back(count.hits < fewest_floor_hits ? 0 : count.lost_fraction());
  };
  for (Label label = 0; label < first_hard_case; ++label)
    add(standing.training.by_label[label], standing.held_out.by_label[label]);
  for (const Count& kind : standing.hard_cases) add({}, kind);
  losses.resize(background);
  for (std::size_t i = 0; i < standing.training.signal_by_superlayer.size(); ++i)
    add(standing.training.signal_by_superlayer[i], standing.held_out.signal_by_superlayer[i]);
  return losses;
}

Standing Goals::judge(Score training, Score held_out, std::vector<Count> hard_cases) const {
  const double assured = assured_retention(held_out.signal_draws, training.signal_draws, settings_.margin);
  Standing standing{std::move(training), std::move(held_out), std::move(hard_cases), assured,
                    assured >= settings_.retention};
  const std::vector<double> lost = losses(standing);
  for (std::size_t i = 0; i < floors_.size(); ++i)
    if (1 - lost[i] < floors_[i].retention)
      standing.missed_floors.push_back(fmt::format("{} keeps {:.2f}%, under its floor of {:.2f}%",
                                                   floors_[i].name, 100 * (1 - lost[i]),
                                                   100 * floors_[i].retention));
  return standing;
}

void Goals::steer(const Standing& standing, double pace) {
  const double before = signal_weight_;
  signal_weight_ *= correction(1 - standing.assured_retention, aim * (1 - settings_.retention), pace);
  signal_weight_ = std::clamp(signal_weight_, least_weight, most_weight);
  const std::vector<double> lost = losses(standing);
  for (std::size_t i = 0; i < floors_.size(); ++i) {
    Floor& floor = floors_[i];
    floor.factor *= correction(lost[i], floor_aim * (1 - floor.retention), pace) * before / signal_weight_;
    floor.factor = std::clamp(floor.factor, 1.0, most_factor);
  }
}

void Goals::relax() {
  signal_weight_ = std::min(signal_weight_, likely_weight(settings_.retention)) / 8;
  for (Floor& floor : floors_) floor.factor = 1;
}

Weights Goals::weights() const {
  Weights weights(floors_.size() - background);
  for (std::size_t superlayer = 0; superlayer < weights.size(); ++superlayer) {
    for (Label label = 0; is_signal(label); ++label) {
      const double by_label =
          floors_[label].factor * (label < first_hard_case ? 1 : hard_case_kind(label).weight);
      weights[superlayer][label] = signal_weight_ * (by_label + floors_[background + superlayer].factor - 1);
    }
    weights[superlayer][background] = -1;
  }
  return weights;
}

}  // namespace mdctrig::train
