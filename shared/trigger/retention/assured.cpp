#include "mdctrig/retention/assured.hpp"

#include <algorithm>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace mdctrig {
namespace {

/// The limit allows for one more event that loses at least this many hits, about half the hits of a track.
/// This floor is needed because a library fitted to few events loses little in any of those events, and a
/// lucky held-out sample may lack a large loss too.
constexpr double least_unseen_loss = 24;

}  // namespace

double assured_retention(Draws held_out, Draws training, double margin) {
  const Scatter judged(held_out);
  const Scatter seen(training);
  const double hits = judged.total.hits;
  if (judged.count < 2) return 0;

  // If the held-out events lose less than the training events, that is luck. So take the worse of the two.
  double lost = hits * std::max(judged.total.lost_fraction(), seen.total.lost_fraction());
  double variance = std::max(judged.variance, seen.count > 0 ? seen.variance * hits / seen.total.hits : 0);

  // Fay and Feuer's limit for a sum of unequal counts: add one more large loss, and assume that the sum
  // follows a gamma distribution. The added loss is scaled down as the training sample grows, since more
  // events have then sampled the tail.
  const double unseen =
      std::max(least_unseen_loss, std::max(judged.largest, seen.largest) * hits / (hits + seen.total.hits));
  lost += unseen;
  variance += unseen * unseen;

  // A few draws give a poor estimate of the variance, so widen the variance according to Student's t.
  using boost::math::complement;
  const double risk = cdf(complement(boost::math::normal(), margin));
  if (margin > 0) {
    const boost::math::students_t student(judged.count + seen.count - 1);
    variance *= std::pow(quantile(complement(student, risk)) / margin, 2);
  }
  // Above this shape, a gamma distribution is practically normal, and Boost fails to compute its quantile.
  constexpr double largest_shape = 1e6;
  const double shape = lost * lost / variance;
  const boost::math::gamma_distribution<> loss(shape, variance / lost);
  const double gamma_limit = shape < largest_shape ? quantile(complement(loss, risk)) : 0;
  // With a variance far above the mean, the gamma's quantile falls again; the normal one does not.
  const double limit = std::max(gamma_limit, lost + margin * std::sqrt(variance));
  return std::max(0.0, 1 - limit / hits);
}

}  // namespace mdctrig
