#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mdctrig/chamber/chamber.hpp"
#include "mdctrig/network/network.hpp"

namespace mdctrig {

inline constexpr std::size_t max_templates = 4096;
inline constexpr std::uint64_t all_superlayers = ~std::uint64_t{0};

struct Template {
  Mask trigger;                                 ///< Γ: the cells that must all be hit.
  Mask recovery;                                ///< Δ: the cells whose hits it then retains.
  std::uint64_t superlayers = all_superlayers;  ///< Bit s is set if it applies to superlayer s.

  constexpr bool applies_to(int superlayer) const { return (superlayers >> superlayer & 1) != 0; }
  constexpr bool fires(int superlayer, Mask window) const {
    return applies_to(superlayer) && (window & trigger) == trigger;
  }
  bool operator==(const Template&) const = default;
};

/// How a library was made: method, seed, settings and the like, by name.
using Provenance = std::map<std::string, std::string>;

/// How kept hits are grouped into segments.
enum class Segmenting {
  by_window,  ///< A segment for each window in which a template fires, so a track's crossing gives several.
  merged,     ///< A segment for each run of columns with kept hits, so each kept hit is in exactly one.
};

/// The templates and optional network that decide which hits are kept, with their chamber. Immutable.
class Library {
 public:
  /// Throws unless there are 1 to 4096 templates, each with a trigger.
  Library(Chamber chamber, std::vector<Template> templates, Provenance provenance = {},
          Segmenting segmenting = Segmenting::by_window);

  const Chamber& chamber() const { return chamber_; }
  std::span<const Template> templates() const { return templates_; }
  const Provenance& provenance() const { return provenance_; }
  Segmenting segmenting() const { return segmenting_; }
  /// The confirm stage's network, or null if the templates decide alone.
  const Network* network() const { return network_.get(); }
  /// The content bits of the hit columns that the library needs to judge an event.
  std::uint16_t columns() const;
  /// A hash of everything that affects the output. The provenance is not part of it.
  std::uint64_t hash() const { return hash_; }
  /// For summaries: "104 templates, merged segments, hash 0123456789abcdef".
  std::string describe() const;

  /// A copy with this network. The copy has merged segments, since the template that fired in a window no
  /// longer describes the hits that the network leaves there. Throws unless the network is valid for the
  /// chamber.
  Library with_network(Network network) const;
  /// A copy whose network has this threshold. The library must have a network.
  Library with_threshold(std::int32_t threshold) const;
  Library with_provenance(Provenance provenance) const;

  /// The layers in which no hit can ever be kept.
  std::vector<int> blind_layers() const;
  /// Throws an Error that lists the blind layers and names --allow-blind-layers, if there are any.
  void refuse_blind_layers() const;

 private:
  void update_hash();

  Chamber chamber_;
  std::vector<Template> templates_;
  Provenance provenance_;
  Segmenting segmenting_;
  std::shared_ptr<const Network> network_;
  std::uint64_t hash_ = 0;
};

}  // namespace mdctrig
