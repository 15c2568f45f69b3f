#include "mdctrig/training/score.hpp"

#include <fmt/format.h>

#include <cassert>
#include <cmath>
#include <ranges>

namespace mdctrig::train {
namespace {

std::string percent(double value, Draws draws) {
  const double error = share_kept(draws).error;
  if (std::isnan(error)) return fmt::format("{:.2f}%", 100 * value);
  return fmt::format("{:.2f} ± {:.2f}%", 100 * value, 100 * error);
}

}  // namespace

std::string Score::describe() const {
  const std::string text = "retention " + percent(retention(), signal_draws);
  return text + (noise.hits == 0 ? ", no background" : ", rejection " + percent(rejection(), noise_draws));
}

Scorer::Scorer(const Chamber& chamber, const Conditions& conditions)
    : chamber_(chamber), conditions_(conditions), filter_(*backend_, chamber) {}

FilterStatistics Scorer::judge(const Library& library, const Events& events,
                               const std::function<void(std::size_t, std::span<const Verdict>)>& visit) {
  assert(events.draws.size() == events.size());
  const Rule rule(*backend_, library, conditions_);
  FilterStatistics statistics;
  Bytes frames;
  Buffer<Verdict> verdicts;
  const auto judge_frames = [&] {
    for_each_frame(frames, [&](const Frame& frame) {
      statistics += filter_.judge(rule, frame, verdicts);
      for (std::size_t i = 0; i < frame.header.events; ++i)
        visit(frame.numbers[i], std::span(verdicts).subspan(frame.hit_begin[i], frame.wires_of(i).size()));
    });
    frames.clear();
  };

  constexpr std::size_t events_in_cache = 64;
  FrameBuilder builder({.content = events.columns, .chamber = chamber_.id()}, events_in_cache);
  const FrameColumns<ReadColumn> columns{.wires = events.wires, .tdc = events.tdc, .adc = events.adc};
  for (std::size_t event = 0; event < events.size(); ++event) {
    const RowRange hits{events.hit_begin[event], events.hit_begin[event + 1]};
    builder.add(0, event, 0, columns, {&hits, 1}, frames);
    judge_frames();
  }
  builder.flush(frames);
  judge_frames();
  return statistics;
}

Score Scorer::operator()(const Library& library, const Events& events) {
  Score score{.signal_by_superlayer = std::vector<Count>(chamber_.superlayers().size()),
              .signal_draws = std::vector<Count>(events.draw_count()),
              .noise_draws = std::vector<Count>(events.draw_count())};
  score.statistics = judge(library, events, [&](std::size_t event, std::span<const Verdict> verdicts) {
    using Split = std::array<int, 2>;  // The hits that were dropped, and those that go on.
    ByLabel<Split> by_label{};
    std::array<Split, max_layers> signal_by_layer{};
    for (std::size_t hit = events.hit_begin[event]; const Verdict verdict : verdicts) {
      const int kept = verdict.fate == Fate::kept || verdict.fate == Fate::unjudged ? 1 : 0;
      ++by_label[events.labels[hit]][kept];
      signal_by_layer[layer_of(events.wires[hit])][kept] += is_signal(events.labels[hit]) ? 1 : 0;
      ++hit;
    }
    const auto count = [](Split hits) { return Count{1.0 * hits[0] + hits[1], 1.0 * hits[1]}; };
    for (Label label = 0; label < label_count; ++label) score.by_label[label] += count(by_label[label]);
    score.noise_draws[events.draws[event]] += count(by_label[background]);
    for (const auto [layer, signal] : std::views::zip(chamber_.layers(), signal_by_layer)) {
      score.signal_by_superlayer[layer.superlayer] += count(signal);
      score.signal_draws[events.draws[event]] += count(signal);
    }
  });
  score.signal = total_of(score.signal_draws);
  score.noise = total_of(score.noise_draws);
  return score;
}

ScoredHits Scorer::signal_scores(const Library& library, const Events& events) {
  ScoredHits signal;
  judge(library, events, [&](std::size_t event, std::span<const Verdict> verdicts) {
    const Label* const labels = events.labels.data() + events.hit_begin[event];
    signal.add(events.draws[event], verdicts, [&](std::size_t hit) { return is_signal(labels[hit]); });
  });
  return signal;
}

Score Scorer::operator()(std::span<const Template> templates, const Events& events) {
  // A library cannot be empty, so a template that retains nothing stands in for an empty list.
  const std::vector<Template> idle{{1, 0}};
  return (*this)(
      Library(chamber_, templates.empty() ? idle : std::vector(templates.begin(), templates.end())), events);
}

std::string pt_interval_name(Label label) {
  if (label + 1 == unknown_pt) return fmt::format("above {} MeV/c", pt_edges[label]);
  return fmt::format("{}-{} MeV/c", pt_edges[label], pt_edges[label + 1]);
}

}  // namespace mdctrig::train
