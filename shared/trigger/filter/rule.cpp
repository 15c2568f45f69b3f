#include "mdctrig/filter/rule.hpp"

#include <fmt/format.h>

#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

TrackerSetup setup_for(const Chamber& chamber, const Conditions& conditions) {
  return {chamber, required_field(chamber, conditions), drift_of(chamber, conditions)};
}

std::uint64_t hash_of_both(std::uint64_t first, std::uint64_t second) {
  const std::array both{first, second};
  return hash(std::as_bytes(std::span(both)));
}

}  // namespace

std::optional<double> field_of(const Chamber& chamber, const Conditions& conditions) {
  constexpr double stcf_field_tesla = 1;
  return !conditions.field_tesla && is_stcf(chamber) ? stcf_field_tesla : conditions.field_tesla;
}

double required_field(const Chamber& chamber, const Conditions& conditions) {
  const std::optional field = field_of(chamber, conditions);
  if (!field)
    throw Error(
        "tracks need the magnetic field of {}; name it in the conditions, in tesla, with a row such as "
        "field,,,1.5",
        chamber.describe());
  return *field;
}

std::optional<DriftRelation> drift_of(const Chamber& chamber, const Conditions& conditions) {
  return !conditions.drift && is_stcf(chamber) ? stcf_drift_relation() : conditions.drift;
}

Rule::Rule(const Backend& backend, Library library, Conditions conditions, Forward forward, Menu menu)
    : library_(std::move(library)),
      conditions_(std::move(conditions)),
      menu_(std::move(menu)),
      forward_(forward.with(menu_.empty() ? 0 : content::lines)),
      chain_(backend.make_chain(library_, conditions_)),
      hash_(library_.hash()) {
  if (conditions_.affect_hits()) hash_ = hash_of_both(hash_, conditions_.hash());
  if (menu_.empty() && forward.has(Table::lines)) throw Error("lines need a --menu");
  if (forward_.needs_tracks()) {
    tracking_ = setup_for(chamber(), conditions_);
    hash_ = hash_of_both(hash_, tracking_->hash());
  }
  if (!menu_.empty()) hash_ = hash_of_both(hash_, menu_.hash());
}

std::string Rule::describe() const {
  std::string text = fmt::format("chamber {}; library of {}", chamber().describe(), library_.describe());
  if (conditions_ != Conditions()) text += "; " + conditions_.describe();
  if (tracking_)
    text += fmt::format("; tracks in {} T, {}", tracking_->field_tesla(),
                        tracking_->has_drift_relation() ? "with drift times" : "from wires alone");
  if (!menu_.empty())
    text += fmt::format("; a menu of {} line{}", menu_.lines.size(), menu_.lines.size() == 1 ? "" : "s");
  if (hash_ != library_.hash())
    text += fmt::format("; hash of {} {:016x}", tracking_ ? "all" : "both", hash_);
  return text;
}

}  // namespace mdctrig
