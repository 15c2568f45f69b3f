#include "mdctrig/filter/rule.hpp"

#include <fmt/format.h>

#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

TrackerSetup setup_for(const Chamber& chamber, const Conditions& conditions) {
  const std::optional field = field_of(chamber, conditions);
  if (!field)
    throw Error(
        "tracks need the magnetic field of {}; name it in the conditions, in tesla, with a row such as "
        "field,,,1.5",
        chamber.describe());
  return {chamber, *field, drift_of(chamber, conditions)};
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

std::optional<DriftRelation> drift_of(const Chamber& chamber, const Conditions& conditions) {
  return !conditions.drift && is_stcf(chamber) ? stcf_drift_relation() : conditions.drift;
}

Rule::Rule(const Backend& backend, Library library, Conditions conditions, Forward forward)
    : library_(std::move(library)),
      conditions_(std::move(conditions)),
      chain_(backend.make_chain(library_, conditions_)),
      hash_(library_.hash()) {
  if (conditions_.affect_hits()) hash_ = hash_of_both(hash_, conditions_.hash());
  if (forward.has(Table::tracks)) {
    tracking_ = setup_for(chamber(), conditions_);
    hash_ = hash_of_both(hash_, tracking_->hash());
  }
}

std::string Rule::describe() const {
  std::string text = fmt::format("chamber {}; library of {}", chamber().describe(), library_.describe());
  if (conditions_ != Conditions()) text += "; " + conditions_.describe();
  if (tracking_)
    text += fmt::format("; tracks in {} T, {}", tracking_->field_tesla(),
                        tracking_->has_drift_relation() ? "with drift times" : "from wires alone");
  if (hash_ != library_.hash())
    text += fmt::format("; hash of {} {:016x}", tracking_ ? "all" : "both", hash_);
  return text;
}

}  // namespace mdctrig
