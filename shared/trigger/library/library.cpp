#include "mdctrig/library/library.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cassert>

#include "mdctrig/event/hit_columns.hpp"
#include "mdctrig/io/bytes.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig {

Library::Library(Chamber chamber, std::vector<Template> templates, Provenance provenance,
                 Segmenting segmenting)
    : chamber_(std::move(chamber)),
      templates_(std::move(templates)),
      provenance_(std::move(provenance)),
      segmenting_(segmenting) {
  if (templates_.empty() || templates_.size() > max_templates)
    throw Error("a library has 1 to {} templates, not {}", max_templates, templates_.size());
  if (const auto empty = std::ranges::find(templates_, Mask{0}, &Template::trigger);
      empty != templates_.end())
    throw Error("template {} has an empty trigger", empty - templates_.begin());
  update_hash();
}

void Library::update_hash() {
  std::vector parts{chamber_.grid_hash(), mdctrig::hash(std::as_bytes(std::span(templates_)))};
  if (segmenting_ == Segmenting::merged) parts.push_back(1);
  if (network_)
    parts = {mdctrig::hash(std::as_bytes(std::span(parts))), mdctrig::hash(encode_network(*network_))};
  hash_ = mdctrig::hash(std::as_bytes(std::span(parts)));
}

std::uint16_t Library::columns() const {
  return network_ ? (network_->tdc ? content::tdc : 0) | (network_->adc ? content::adc : 0) : 0;
}

std::string Library::describe() const {
  return fmt::format("{} templates{}{}, hash {:016x}", templates_.size(),
                     network_ ? " and " + network_->describe() : "",
                     segmenting_ == Segmenting::merged ? ", merged segments" : "", hash_);
}

Library Library::with_network(Network network) const {
  network.validate(chamber_);
  Library both = *this;
  both.segmenting_ = Segmenting::merged;
  both.network_ = std::make_shared<Network>(std::move(network));
  both.update_hash();
  return both;
}

Library Library::with_threshold(std::int32_t threshold) const {
  assert(network_);
  Network moved = *network_;
  moved.threshold = threshold;
  return with_network(std::move(moved));
}

Library Library::with_provenance(Provenance provenance) const {
  Library noted = *this;
  noted.provenance_ = std::move(provenance);
  return noted;
}

std::vector<int> Library::blind_layers() const {
  std::vector<int> blind;
  for (int index = 0; index < std::ssize(chamber_.superlayers()); ++index) {
    const Superlayer& superlayer = chamber_.superlayers()[index];
    Mask reach = 0;
    for (const Template& one : templates_)
      if (one.fires(index, rows_mask(superlayer.rows))) reach |= one.recovery;
    for (int row = 0; row < superlayer.rows; ++row)
      if ((reach & rows_mask(1) * cell_bit(row, 0)) == 0) blind.push_back(superlayer.first_layer + row);
  }
  return blind;
}

void Library::refuse_blind_layers() const {
  if (const auto blind = blind_layers(); !blind.empty())
    throw Error("the library can keep no hit in layers {} of {}; give --allow-blind-layers if that is meant",
                fmt::join(blind, ", "), chamber_.name());
}

}  // namespace mdctrig
