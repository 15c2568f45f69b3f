#include "mdctrig/training/score.hpp"

#include <fmt/format.h>

#include <cassert>
#include <cmath>

namespace mdctrig::train {
namespace {

std::string percent(double value, Draws draws) {
  const double error = standard_error(draws);
  if (std::isnan(error)) return fmt::format("{:.2f}%", 100 * value);
  return fmt::format("{:.2f} ± {:.2f}%", 100 * value, 100 * error);
}

/// Adds a frame's hits to one side of the score's counts. Its event numbers are draws and its tracks labels.
void tally(const Frame& frame, const Chamber& chamber, double Count::* side, Score& score) {
  for (std::size_t event = 0; event < frame.header.events; ++event) {
    ByLabel<int> by_label{};
    std::array<int, max_layers> signal_by_layer{};
    for (std::size_t hit = frame.hit_begin[event]; hit < frame.hit_begin[event + 1]; ++hit) {
      const auto label = static_cast<Label>(frame.track[hit]);
      ++by_label[label];
      signal_by_layer[layer_of(frame.wires[hit])] += is_signal(label) ? 1 : 0;
    }
    const std::uint64_t draw = frame.numbers[event];
    for (Label label = 0; label < label_count; ++label) score.by_label[label].*side += by_label[label];
    score.noise_draws[draw].*side += by_label[background];
    for (std::size_t layer = 0; layer < chamber.layers().size(); ++layer) {
      score.signal_by_superlayer[chamber.layers()[layer].superlayer].*side += signal_by_layer[layer];
      score.signal_draws[draw].*side += signal_by_layer[layer];
    }
  }
}

}  // namespace

std::string Score::describe() const {
  const std::string text = "retention " + percent(retention(), signal_draws);
  return text + (noise.hits == 0 ? ", no background" : ", rejection " + percent(rejection(), noise_draws));
}

Scorer::Scorer(const Chamber& chamber, const Conditions& conditions)
    : chamber_(chamber),
      conditions_(conditions.without_prescale()),
      filter_(*backend_, chamber, Forward::hits) {}

Score Scorer::operator()(const Library& library, const Events& events) {
  assert(events.draws.size() == events.size());
  const Rule rule(*backend_, library, conditions_);
  const std::size_t draws = events.draw_count();
  Score score{.signal_by_superlayer = std::vector<Count>(chamber_.superlayers().size()),
              .signal_draws = std::vector<Count>(draws),
              .noise_draws = std::vector<Count>(draws)};

  Bytes input;
  Bytes output;
  const auto decide = [&] {
    for_each_frame(input, [&](const Frame& frame) {
      output.clear();
      score.statistics += filter_.run(rule, {&frame, 1}, output);
      tally(frame, chamber_, &Count::hits, score);
      tally(view_frame(output), chamber_, &Count::kept, score);
    });
    input.clear();
  };

  // The labels travel through the chain in the track column, which no stage reads.
  constexpr std::size_t events_in_cache = 64;
  FrameBuilder builder(
      {.content = static_cast<std::uint16_t>(events.columns | content::track), .chamber = chamber_.id()},
      events_in_cache);
  std::vector<Hit> hits;
  for (std::size_t event = 0; event < events.size(); ++event) {
    hits.clear();
    for (std::size_t i = events.hit_begin[event]; i < events.hit_begin[event + 1]; ++i) {
      Hit& hit = hits.emplace_back(Hit{.wire = events.wires[i], .track = events.labels[i]});
      if (events.columns & content::tdc) hit.tdc = events.tdc[i];
      if (events.columns & content::adc) hit.adc = events.adc[i];
    }
    builder.add(0, events.draws[event], 0, hits, input);
    decide();
  }
  builder.flush(input);
  decide();

  score.signal = total_of(score.signal_draws);
  score.noise = total_of(score.noise_draws);
  return score;
}

Score Scorer::operator()(std::span<const Template> templates, const Events& events) {
  // A library cannot be empty, but one that retains nothing does the same.
  const std::vector<Template> idle{{1, 0}};
  return (*this)(
      Library(chamber_, templates.empty() ? idle : std::vector(templates.begin(), templates.end())), events);
}

std::string pt_interval_name(Label label) {
  if (label + 1 == unknown_pt) return fmt::format("above {} MeV/c", pt_edges[label]);
  return fmt::format("{}-{} MeV/c", pt_edges[label], pt_edges[label + 1]);
}

}  // namespace mdctrig::train
