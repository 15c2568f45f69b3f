#include "trainer/confirm/pass.hpp"

#include <algorithm>
#include <cmath>

#include "trainer/bits.hpp"

// Everything is inlined into the two passes, which are compiled for each instruction set.
#if defined(__x86_64__) && !defined(__clang__)  // Clang cannot flatten clones.
#define FOR_EACH_INSTRUCTION_SET \
  [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define FOR_EACH_INSTRUCTION_SET
#endif

namespace mdctrig::train::confirm {
namespace {

using namespace network;

/// A GCC vector that may lie at any address. It must not be a template's argument, since that would drop the
/// alignment attribute.
using Units [[gnu::vector_size(width * sizeof(float)), gnu::aligned(4)]] = float;
using WholeUnits [[gnu::vector_size(width * sizeof(float))]] = int;
/// The pooled features are the first of `low`.
struct FeatureValues {
  Units low;
  Units high;
};
static_assert(features == 2 * width && pooled_features <= width);

constexpr float weight_unit = 1 << weight_shift;
/// The log-odds of signal that one point of score stands for.
constexpr float score_unit = 2 / (activation_unit * weight_unit);
/// A hit whose loss has a smaller slope than this is already scored well, and is skipped in the backward
/// pass.
constexpr float least_slope = 1e-3;

Units clamped(Units values, float low, float high) {
  values = values < low ? low : values;
  return values > high ? high : values;
}

Units activation(Units sums) {
  const Units shifted = clamped(sums / weight_unit, 0, max_activation);
  return __builtin_convertvector(__builtin_convertvector(shifted, WholeUnits), Units);
}

/// A gradient passes where a value was not clamped.
Units through_clamp(Units gradient, Units values) {
  gradient = values > 0 ? gradient : 0;
  return values < max_activation ? gradient : 0;
}

/// The weights from up to `width` inputs to `width` outputs.
class Block {
 public:
  Block() = default;
  /// The rows are those of the inputs from `first` up to `end`.
  Block(const Units* rows, Units* gradient, int first, int end) : rows_(rows), gradient_(gradient) {
    for (int input = first; input < end; ++input)
      for (int output = 0; output < width; ++output) by_output_[output][input] = rows[input - first][output];
  }

  template <int First, int End>
  Units forward(const Units& inputs) const {
    Units sums{};
    for (int input = First; input < End; ++input) sums += inputs[input] * rows_[input - First];
    return sums;
  }

  /// Adds to the gradient with respect to the weights, and returns the gradient with respect to the inputs.
  template <int First, int End>
  Units backward(const Units& inputs, const Units& by_sums) const {
    for (int input = First; input < End; ++input) gradient_[input - First] += inputs[input] * by_sums;
    Units by_inputs{};
    for (int output = 0; output < width; ++output) by_inputs += by_sums[output] * by_output_[output];
    return by_inputs;
  }

 private:
  const Units* rows_ = nullptr;
  Units* gradient_ = nullptr;
  Units by_output_[width]{};
};

/// A value, and the gradient of the loss with respect to it.
struct Node {
  Units value;
  Units gradient;
};

struct Sector {
  Node pooled;
  Node context;
  Node evidence;
};

struct HitState {
  Sector* sector;
  FeatureValues features;
  Units hidden;
};

}  // namespace

class Pass::State {
 public:
  explicit State(const Network& blank) : blank_(blank) {}

  void start(const Values& values) {
    values_ = values;
    for (std::size_t i = 0; i < part::count; ++i) gradient[i].assign(values[i].size(), 0);
    context_ = blocks_of(part::context, pooled_features);
    evidence_ = blocks_of(part::evidence, width);
    constexpr int low_rows = width - pooled_features;
    hidden_low_ = {value(part::hidden), slope(part::hidden), pooled_features, width};
    hidden_high_ = {value(part::hidden) + low_rows, slope(part::hidden) + low_rows, 0, width};
  }

  FOR_EACH_INSTRUCTION_SET void forward(const Example& event, Azimuth turn) {
    event_ = &event;
    hits_.resize(event.hits.size());
    scores.resize(event.hits.size());
    occupied_.fill(0);
    for (std::size_t i = 0; i < hits_.size(); ++i) {
      hits_[i] = HitState{&occupy(event.hits[i], turn), features_of(event.hits[i])};
      Units& pooled = hits_[i].sector->pooled.value;
      pooled = clamped(pooled + hits_[i].features.low, 0, max_activation);
    }
    for_each_sector([&](int superlayer, int sector, Sector& here) {
      here.context.value =
          activation(value(part::context_biases)[superlayer] +
                     sums_around<ContextLayer>(superlayer, sector, context_, &Sector::pooled));
    });
    for_each_sector([&](int superlayer, int sector, Sector& here) {
      here.evidence.value = value(part::evidence_biases)[superlayer] +
                            sums_around<EvidenceLayer>(superlayer, sector, evidence_, &Sector::context);
    });
    for (std::size_t i = 0; i < hits_.size(); ++i) {
      HitState& hit = hits_[i];
      hit.hidden = activation(hidden_low_.forward<pooled_features, width>(hit.features.low) +
                              hidden_high_.forward<0, width>(hit.features.high) + hit.sector->evidence.value);
      const Units terms = hit.hidden * *value(part::score);
      float score = 0;
      for (int unit = 0; unit < width; ++unit) score += terms[unit];
      scores[i] = score;
    }
  }

  FOR_EACH_INSTRUCTION_SET double backward(const train::Weights& weights) {
    double loss = 0;
    by_features_.assign(hits_.size(), FeatureValues());
    for (std::size_t i = 0; i < hits_.size(); ++i) {
      const ExampleHit& hit = event_->hits[i];
      const float sign = is_signal(hit.label) ? 1 : -1;
      const float weight =
          hit.label == background ? event_->background_weight : weights[hit.superlayer][hit.label];
      const float margin = sign * (scores[i] * score_unit + values_[part::prior][0]);
      const float odds_against = std::exp(-std::clamp(margin, -30.0F, 30.0F));
      const float steepness = weight * odds_against / (1 + odds_against);
      if (steepness < least_slope) continue;
      loss += weight * std::log(1 + odds_against);
      by_features_[i] = back_from_score(hits_[i], -sign * steepness);
    }
    for_each_sector([&](int superlayer, int sector, Sector& here) {
      slope(part::evidence_biases)[superlayer] += here.evidence.gradient;
      back_around<EvidenceLayer>(superlayer, sector, evidence_, &Sector::context, here.evidence.gradient);
    });
    for_each_sector([&](int superlayer, int sector, Sector& here) {
      const Units by_sums = through_clamp(here.context.gradient / weight_unit, here.context.value);
      slope(part::context_biases)[superlayer] += by_sums;
      back_around<ContextLayer>(superlayer, sector, context_, &Sector::pooled, by_sums);
    });
    for (std::size_t i = 0; i < hits_.size(); ++i) {
      const HitState& hit = hits_[i];
      const Node& pooled = hit.sector->pooled;
      const Units by_low = by_features_[i].low + through_clamp(pooled.gradient, pooled.value);
      const FeatureValues by_entry{through_clamp(by_low, hit.features.low),
                                   through_clamp(by_features_[i].high, hit.features.high)};
      for_each_entry(event_->hits[i], [&](part::Index table, int entry) {
        slope(table)[2 * entry] += by_entry.low;
        slope(table)[2 * entry + 1] += by_entry.high;
      });
    }
    return loss;
  }

  Values gradient;
  std::vector<float> scores;

 private:
  const Units* value(part::Index index) const {
    return reinterpret_cast<const Units*>(values_[index].data());
  }
  Units* slope(part::Index index) { return reinterpret_cast<Units*>(gradient[index].data()); }

  /// A block of weights for each superlayer, and for each of the sectors around that one of its sectors sees.
  std::vector<Block> blocks_of(part::Index layer, int channels) {
    std::vector<Block> blocks;
    for (std::size_t row = 0; row < values_[layer].size() / width; row += channels)
      blocks.emplace_back(value(layer) + row, slope(layer) + row, 0, channels);
    return blocks;
  }

  /// Visits the table entries that make up a hit's features, in the order in which they are added.
  template <class Visit>
  void for_each_entry(const ExampleHit& hit, Visit visit) const {
    visit(part::layers, hit.layer);
    for (int seen = 0; seen < seen_columns; ++seen)
      visit(part::columns, blank_.column_entry(hit.row, seen - column_reach, hit.patterns[seen]));
    if (blank_.tdc) visit(part::bins, hit.tdc_bin);
    if (blank_.adc) visit(part::bins, value_bins + hit.adc_bin);
  }

  FeatureValues features_of(const ExampleHit& hit) {
    FeatureValues sum{};
    for_each_entry(hit, [&](part::Index table, int entry) {
      sum.low = clamped(sum.low + value(table)[2 * entry], INT8_MIN, INT8_MAX);
      sum.high = clamped(sum.high + value(table)[2 * entry + 1], INT8_MIN, INT8_MAX);
    });
    return {clamped(sum.low, 0, INT8_MAX), clamped(sum.high, 0, INT8_MAX)};
  }

  Sector& occupy(const ExampleHit& hit, Azimuth turn) {
    const int sector = blank_.superlayers[hit.superlayer].sector_of(hit.column, turn);
    if ((occupied_[hit.superlayer] & bit(sector)) == 0) sectors_[hit.superlayer][sector] = Sector();
    occupied_[hit.superlayer] |= bit(sector);
    return sectors_[hit.superlayer][sector];
  }

  template <class Visit>
  void for_each_sector(Visit visit) {
    for (int superlayer = 0; superlayer < std::ssize(blank_.superlayers); ++superlayer)
      for (const int sector : SetBits(occupied_[superlayer]))
        visit(superlayer, sector, sectors_[superlayer][sector]);
  }

  /// Visits the occupied sectors that this sector sees, each with the number of its block of weights.
  template <class Layer, class Visit>
  void for_each_seen(int superlayer, int sector, Visit visit) {
    constexpr int span = 2 * Layer::reach + 1;
    const int first = sector - Layer::reach + sectors;
    for (int other = std::max(superlayer - 1, 0); other <= std::min(superlayer + 1, max_superlayers - 1);
         ++other)
      for (const int offset : SetBits(std::rotr(occupied_[other], first) & (bit(span) - 1)))
        visit(sectors_[other][(first + offset) % sectors],
              (superlayer * seen_superlayers + other - superlayer + 1) * span + offset);
  }

  template <class Layer>
  Units sums_around(int superlayer, int sector, std::span<const Block> blocks, Node Sector::* input) {
    Units sums{};
    for_each_seen<Layer>(superlayer, sector, [&](const Sector& seen, int block) {
      sums += blocks[block].template forward<0, Layer::channels>((seen.*input).value);
    });
    return sums;
  }

  template <class Layer>
  void back_around(int superlayer, int sector, std::span<const Block> blocks, Node Sector::* input,
                   Units by_sums) {
    for_each_seen<Layer>(superlayer, sector, [&](Sector& seen, int block) {
      Node& node = seen.*input;
      node.gradient += blocks[block].template backward<0, Layer::channels>(node.value, by_sums);
    });
  }

  /// Returns the gradient with respect to the hit's features.
  FeatureValues back_from_score(const HitState& hit, float by_log_odds) {
    gradient[part::prior][0] += by_log_odds;
    const float by_score = by_log_odds * score_unit;
    *slope(part::score) += by_score * hit.hidden;
    const Units by_sums = through_clamp(by_score / weight_unit * *value(part::score), hit.hidden);
    hit.sector->evidence.gradient += by_sums;
    return {hidden_low_.backward<pooled_features, width>(hit.features.low, by_sums),
            hidden_high_.backward<0, width>(hit.features.high, by_sums)};
  }

  const Network blank_;
  Values values_;
  std::vector<Block> context_;
  std::vector<Block> evidence_;
  Block hidden_low_;
  Block hidden_high_;

  const Example* event_ = nullptr;
  std::vector<HitState> hits_;
  std::vector<FeatureValues> by_features_;
  static_assert(sectors == 32);
  std::array<std::uint32_t, max_superlayers> occupied_{};  ///< A bit for each sector, set if it has a hit.
  std::array<std::array<Sector, sectors>, max_superlayers> sectors_{};
};

Pass::Pass(const Network& blank) : state_(std::make_unique<State>(blank)) {}
Pass::~Pass() = default;

void Pass::start(const Values& values) { state_->start(values); }

std::span<const float> Pass::forward(const Example& event, Azimuth turn) {
  state_->forward(event, turn);
  return state_->scores;
}

double Pass::backward(const train::Weights& weights) { return state_->backward(weights); }
const Values& Pass::gradient() const { return state_->gradient; }

}  // namespace mdctrig::train::confirm
