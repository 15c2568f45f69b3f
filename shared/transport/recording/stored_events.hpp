#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "mdctrig/event/event_name.hpp"
#include "mdctrig/event/number_set.hpp"
#include "mdctrig/io/append_file.hpp"

namespace mdctrig {

/// Remembers which events a hit CSV holds. Two events in the file must not have the same run and number,
/// since they would be read back as one event.
class StoredEvents {
 public:
  using Name = EventName;

  /// Records the events in the CSV's bytes from `offset` to `end`. Throws if a row does not start with a run
  /// and an event number.
  void scan(AppendFile& csv, std::uint64_t offset, std::uint64_t end);
  void add(const Name& name, std::string_view rows);

  /// Returns how many bytes of an event's `rows` the file already has: 0 for a new event, and all of them for
  /// a recent event with identical rows. The last event that `scan` found may be stored in part. Returns
  /// nothing if the name is taken by an event with other rows, or by an event too old to compare.
  std::optional<std::size_t> stored_part(const Name& name, std::string_view rows) const;

 private:
  struct Rows {
    std::size_t size;
    std::uint64_t hash;
  };
  using Recent = std::unordered_map<Name, Rows, EventNameHash>;
  /// How many recent events can be compared: several times as many as senders can have unacknowledged.
  static constexpr std::size_t recent_events = 65536;

  NumberSet names_;
  Recent recent_;
  Recent less_recent_;
  std::optional<Name> last_found_;
};

}  // namespace mdctrig
