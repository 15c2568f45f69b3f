#include "mdctrig/simulation/transport.hpp"

#include <limits>
#include <numbers>
#include <utility>

namespace mdctrig {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
/// Scattering and energy loss in the gas are applied once in this many mm. The gas is so thin that finer
/// steps change nothing but the run time.
constexpr double gas_interval = 60;
constexpr double resting_energy = 0.05;
constexpr double least_stopping_power = 1.84;  ///< The minimum of `stopping_power`.

/// The first t > 0 at which a t² + 2 b t reaches `gap`.
double first_root(double a, double b, double gap) {
  gap = std::max(gap, 0.0);  // Rounding can put a point just beyond the boundary that it lies on.
  const double discriminant = b * b + a * gap;
  if (discriminant <= 0) return never;
  if (b >= 0) return gap / (b + std::sqrt(discriminant));
  return a > 0 ? (std::sqrt(discriminant) - b) / a : never;
}

/// The truth that a particle's hits carry. It describes the particle at its origin.
Hit truth_of(const Particle& particle, int track) {
  Hit truth{};
  if (track == 0) return truth;
  truth.track = track;
  truth.pt_mev = static_cast<float>(particle.momentum.transverse());
  truth.theta_deg = static_cast<float>(std::atan2(particle.momentum.transverse(), particle.momentum.z) * 180 /
                                       std::numbers::pi);
  truth.origin_mm = static_cast<float>(particle.position.transverse());
  truth.pdg = particle.kind.sign * particle.kind.species->pdg;
  return truth;
}

/// One particle on its way through the shells.
///
/// A step along the circle of curvature k is measured by t = (2/k) tan(turn/2). Position and direction are
/// rational in t, so the crossing of a cylinder is a quadratic, and a straight line (k = 0) is no special
/// case.
class Flight {
 public:
  Flight(const Detector& detector, const Particle& particle, int track, Random& random, Readout& readout)
      : detector_(detector),
        particle_(particle),
        random_(random),
        readout_(readout),
        truth_(truth_of(particle, track)),
        radius_(particle.position.transverse()),
        azimuth_(std::atan2(particle.position.y, particle.position.x)) {}

  const Particle& particle() const { return particle_; }

  bool run(double path) {
    const auto shells = detector_.shells();
    std::size_t index = detector_.shell_at(radius_);
    if (!aim()) return false;
    for (double gas = 0; index < shells.size();) {
      const Shell& shell = shells[index];
      const Vector3& at = particle_.position;
      // Inside the inner wall no end plate is in the way of a particle that flies toward the chamber.
      const bool may_enter = index == 0 && slope_ * (at.z - shell.z_min) < 0;
      if ((at.z < shell.z_min || at.z > shell.z_max) && !may_enter) return false;

      const double to_end_plate =
          slope_ == 0 ? never : ((slope_ > 0 ? shell.z_max : shell.z_min) - at.z) / slope_;
      const double to_path_end = path / secant_;
      const Step step = plan(shell, std::min(to_end_plate, to_path_end));
      advance(shell, step);
      if (step.last) return to_path_end <= to_end_plate;

      path -= step.arc * secant_;
      if (index > 0) gas += step.arc * secant_;
      const std::size_t next = index + step.crossing;
      if (particle_.charge() != 0) {
        if (index + next == 1 && !cross_wall()) return false;
        if (gas > gas_interval && !cross_gas(std::exchange(gas, 0))) return false;
      }
      index = next;
    }
    return false;
  }

 private:
  struct Step {
    double t;
    double arc = 0;    ///< In the transverse plane.
    int crossing = 0;  ///< 1 if it ends on the shell's outer face, -1 on its inner.
    bool last = false;
  };

  /// Derives the helix from the momentum. False for a particle along the axis, which meets no cell.
  bool aim() {
    const Vector3& momentum = particle_.momentum;
    pt_ = momentum.transverse();
    if (pt_ < 1e-6) return false;
    inverse_pt_ = 1 / pt_;
    curvature_ = -particle_.charge() * bending * detector_.field() * inverse_pt_;
    longest_step_ = std::min(0.5 / std::abs(curvature_), 1e4);
    slope_ = momentum.z * inverse_pt_;
    secant_ = momentum.length() * inverse_pt_;
    time_per_arc_ = particle_.energy() / (pt_ * light_speed);
    stopping_power_ = stopping_power(particle_.mass(), momentum.length());
    return true;
  }

  Step plan(const Shell& shell, double arc_left) const {
    const Vector3& at = particle_.position;
    const Vector3& momentum = particle_.momentum;
    const double outward = (at.x * momentum.x + at.y * momentum.y) * inverse_pt_;
    const double leftward = (at.y * momentum.x - at.x * momentum.y) * inverse_pt_;
    const auto to_radius = [&](double radius, int side) {
      const double gap = (radius - radius_) * (radius + radius_);
      const double square = 1 + curvature_ * (leftward - gap * curvature_ / 4);
      return first_root(side * square, side * outward, side * gap);
    };

    // Steps are short enough to be treated as straight chords, and for the series below to be accurate.
    Step step{shell.has_cells() ? std::min(longest_step_, 2 * shell.cell_width) : longest_step_};
    if (const double t = to_radius(shell.outer_radius, 1); t < step.t) step = {.t = t, .crossing = 1};
    // A particle that already flies outward cannot turn back to the inner face within one step.
    if (shell.inner_radius > 0 && outward < radius_ / 2) {
      if (const double t = to_radius(shell.inner_radius, -1); t < step.t) step = {.t = t, .crossing = -1};
    }
    const auto half_turn_squared = [&](double length) {
      return curvature_ * curvature_ * length * length / 4;
    };
    const double q = half_turn_squared(step.t);
    step.arc = step.t * (1 - q * (1.0 / 3 - q * (1.0 / 5 - q * (1.0 / 7))));  // atan
    if (step.arc < arc_left) return step;
    const double r = half_turn_squared(arc_left);
    return {.t = arc_left * (1 + r * (1.0 / 3 + r * 2 / 15)), .arc = arc_left, .last = true};  // tan
  }

  void advance(const Shell& shell, const Step& step) {
    Vector3& at = particle_.position;
    Vector3& momentum = particle_.momentum;
    const Vector3 from = at;
    const double from_radius = radius_;
    const double from_azimuth = azimuth_;

    const double tangent = curvature_ * step.t / 2;
    const double scale = 1 / (1 + tangent * tangent);
    const double reach = step.t * scale * inverse_pt_;
    at = at + Vector3{reach * (momentum.x - tangent * momentum.y),
                      reach * (momentum.y + tangent * momentum.x), step.arc * slope_};
    const double cosine = (1 - tangent * tangent) * scale;
    const double sine = 2 * tangent * scale;
    momentum = {cosine * momentum.x - sine * momentum.y, sine * momentum.x + cosine * momentum.y, momentum.z};
    particle_.time += step.arc * time_per_arc_;
    radius_ = step.crossing == 0  ? at.transverse()
              : step.crossing > 0 ? shell.outer_radius
                                  : shell.inner_radius;

    // The azimuth is never wrapped within a layer, so that the cells between two points are a plain range.
    const double along = from.x * at.x + from.y * at.y;
    azimuth_ = shell.has_cells() ? azimuth_ + arctangent((from.x * at.y - from.y * at.x) / along)
                                 : std::atan2(at.y, at.x);
    if (shell.has_cells() && particle_.charge() != 0) {
      ionise(shell, shell.cell_coordinate(from_azimuth, from.z), shell.cell_coordinate(azimuth_, at.z),
             from_radius - shell.wire_radius, radius_ - shell.wire_radius, step.arc * secant_);
    }
  }

  /// Hits the cells along a chord, whose ends are given in cell coordinates and in height above the wires.
  void ionise(const Shell& shell, double from, double to, double from_height, double to_height, double path) {
    const double across = (to - from) * shell.cell_width;
    const double up = to_height - from_height;
    const double inverse_square = 1 / (across * across + up * up + 1e-12);
    const auto [low, high] = std::minmax(from, to);
    const int first = cell_at(low);
    const int last = cell_at(high);
    const double ionisation = path * stopping_power_ * (1 / least_stopping_power);
    for (int cell = first; cell <= last; ++cell) {
      const double offset = (from - cell) * shell.cell_width;
      const double nearest = std::clamp(-(offset * across + from_height * up) * inverse_square, 0.0, 1.0);
      const double distance = Vector3{offset + nearest * across, from_height + nearest * up}.transverse();
      const double smeared = std::abs(distance + drift_resolution * random_.normal());
      const double drift = detector_.drift_time(shell, smeared * (1 / drift_velocity));
      const double share =
          first == last ? 1 : (std::min(high, cell + 0.5) - std::max(low, cell - 0.5)) / (high - low);
      readout_.add(shell.wire(cell), particle_.time + drift, share * ionisation, truth_);
    }
  }

  bool cross_wall() {
    const Vector3& at = particle_.position;
    const Vector3& momentum = particle_.momentum;
    const double incidence = std::abs(at.x * momentum.x + at.y * momentum.y) / (radius_ * momentum.length());
    const Materials& materials = detector_.materials();
    return cross(materials.wall_thickness / std::max(incidence, 0.1), materials.wall_radiation_length);
  }

  bool cross_gas(double length) {
    return cross(length * detector_.materials().gas_density, detector_.materials().gas_radiation_length);
  }

  /// Passes through `thickness` g/cm² of material. Returns false if the particle stops in it.
  bool cross(double thickness, double radiation_length) {
    Vector3& momentum = particle_.momentum;
    const double mass = particle_.mass();
    const double size = momentum.length();
    const double energy = particle_.energy();
    const double energy_after = energy - thickness * stopping_power_;
    if (energy_after < mass + resting_energy) return false;

    // Highland's formula, its logarithm taken at 1% of a radiation length so that thin steps add up.
    const double spread = 13.6 * 0.825 * energy / (size * size) * std::sqrt(thickness / radiation_length);
    const Vector3 sideways = Vector3{-momentum.y, momentum.x, 0} * secant_;
    const Vector3 upward{-momentum.x * slope_, -momentum.y * slope_, pt_};
    momentum = momentum + sideways * (spread * random_.normal());
    momentum = momentum + upward * (spread * random_.normal());
    momentum = momentum * (std::sqrt(energy_after * energy_after - mass * mass) / momentum.length());
    return aim();
  }

  const Detector& detector_;
  Particle particle_;  ///< A copy, which the compiler can keep in registers.
  Random& random_;
  Readout& readout_;
  Hit truth_;
  double radius_;
  double azimuth_;
  double pt_ = 0;
  double inverse_pt_ = 0;
  double curvature_ = 0;  ///< Positive for a turn to the left.
  double longest_step_ = 0;
  double slope_ = 0;   ///< z for each mm of arc.
  double secant_ = 0;  ///< Path for each mm of arc.
  double time_per_arc_ = 0;
  double stopping_power_ = 0;
};

}  // namespace

double stopping_power(double mass, double momentum) {
  constexpr double coefficient = 0.307075 * 0.5;  // K Z/A
  constexpr double excitation = 78e-6;            // Carbon's.
  const double beta_gamma = std::clamp(momentum / mass, 0.03, 10.0);
  const double square = beta_gamma * beta_gamma;
  const double beta_squared = square / (1 + square);
  return coefficient * (std::log(2 * species::electron.mass * square / excitation) / beta_squared - 1);
}

bool transport(const Detector& detector, Particle& particle, double path, int track, Random& random,
               Readout& readout) {
  Flight flight(detector, particle, track, random, readout);
  const bool arrived = flight.run(path);
  particle = flight.particle();
  return arrived;
}

}  // namespace mdctrig
