#include "mdctrig/retention/assured.hpp"

#include <algorithm>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace mdctrig {
namespace {

/// The limit allows for one more event that loses at least this many hits, which is half of a track's. A
/// library that was fitted to few events loses little in any of them, and a lucky held-out sample may lack
/// such a loss too.
constexpr double least_unseen_loss = 24;

}  // namespace

double assured_retention(Draws held_out, Draws training, double margin) {
  const Scatter judged(held_out);
  const Scatter seen(training);
  const double hits = judged.total.hits;
  if (judged.count < 2) return 0;

  // Held-out events that do better than the training ones are lucky, and luck does not carry over.
  double lost = hits * std::max(judged.total.lost_fraction(), seen.total.lost_fraction());
  double variance = std::max(judged.variance, seen.count > 0 ? seen.variance * hits / seen.total.hits : 0);

  // Fay and Feuer's limit for a sum of unequal counts: add one more large loss, and take the sum to follow a
  // gamma distribution. The more other events have shown the tail, the less of that loss is added.
  const double unseen =
      std::max(least_unseen_loss, std::max(judged.largest, seen.largest) * hits / (hits + seen.total.hits));
  lost += unseen;
  variance += unseen * unseen;

  // Few draws measure the variance badly. Student's t says by how much to widen it.
  using boost::math::complement;
  const double risk = cdf(complement(boost::math::normal(), margin));
  if (margin > 0) {
    const boost::math::students_t student(judged.count + seen.count - 1);
    variance *= std::pow(quantile(complement(student, risk)) / margin, 2);
  }
  // A gamma distribution of so large a shape is a normal one, and Boost gives up on its quantile.
  constexpr double largest_shape = 1e6;
  const double shape = lost * lost / variance;
  const boost::math::gamma_distribution<> loss(shape, variance / lost);
  const double gamma_limit = shape < largest_shape ? quantile(complement(loss, risk)) : 0;
  // With a variance far above the mean, the gamma's quantile falls again; the normal one does not.
  const double limit = std::max(gamma_limit, lost + margin * std::sqrt(variance));
  return std::max(0.0, 1 - limit / hits);
}

}  // namespace mdctrig
