// What became of each hit of one event.
#pragma once

#include <string>
#include <vector>

#include "mdctrig/filter/rule.hpp"

namespace mdctrig {

struct EventFates {
  struct Hit {
    Wire wire;
    bool signal;
    Fate fate;
  };
  std::vector<Hit> hits;
  bool labelled = false;
  bool recorded = false;        ///< Read from the trigger's output, which knows nothing of dropped hits.
  bool passes_through = false;  ///< The prescale sends all its hits on, whatever their fates.
  /// The field in which the output's tracks were fitted. They cannot be drawn without it.
  std::optional<double> field_tesla;
  Bytes output;  ///< A frame of this one event.

  std::size_t count(Fate fate) const;
};

/// Runs the chain on a frame of one event. The hits of an unjudged event count as kept. Unless `as_daemon`,
/// it throws as `refuse_unsuited` does.
EventFates decide_fates(const Backend& backend, const Rule& rule, const Frame& event, bool as_daemon);
/// Reads a frame of one event of the trigger's output. Where it has segments only, the hits are theirs.
EventFates recorded_fates(const Chamber& chamber, const Frame& event);

}  // namespace mdctrig
