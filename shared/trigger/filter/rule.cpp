#include "mdctrig/filter/rule.hpp"

#include <fmt/format.h>

namespace mdctrig {

Rule::Rule(const Backend& backend, Library library, Conditions conditions)
    : library_(std::move(library)),
      conditions_(std::move(conditions)),
      chain_(backend.make_chain(library_, conditions_)) {
  const std::array both{library_.hash(), conditions_.hash()};
  hash_ = conditions_ == Conditions() ? library_.hash() : mdctrig::hash(std::as_bytes(std::span(both)));
}

std::string Rule::describe() const {
  std::string text = fmt::format("chamber {}; library of {}", chamber().describe(), library_.describe());
  if (conditions_ != Conditions())
    text += fmt::format("; {}; hash of both {:016x}", conditions_.describe(), hash_);
  return text;
}

}  // namespace mdctrig
