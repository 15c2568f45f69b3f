#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "mdctrig/event/event_name.hpp"
#include "mdctrig/event/number_set.hpp"
#include "mdctrig/io/append_file.hpp"

namespace mdctrig {

/// The events of a hit CSV. No run and number may come twice in it, since they would be read back as one
/// event.
class StoredEvents {
 public:
  using Name = EventName;

  /// Takes in the rows from `offset` to `end`. Throws if one does not start with a run and an event.
  void scan(AppendFile& csv, std::uint64_t offset, std::uint64_t end);
  void add(const Name& name, std::string_view rows);

  /// How much of `rows` the file has: nothing of a new event, and all of one that it has lately been given
  /// with the same rows. The event that the file ended with may be there in part. Empty if the name is
  /// another's.
  std::optional<std::size_t> stored_part(const Name& name, std::string_view rows) const;

 private:
  struct Rows {
    std::size_t size;
    std::uint64_t hash;
  };
  using Recent = std::unordered_map<Name, Rows, EventNameHash>;
  /// Several times what senders can have unacknowledged.
  static constexpr std::size_t recent_events = 65536;

  NumberSet names_;
  Recent recent_;
  Recent less_recent_;
  std::optional<Name> last_found_;
};

}  // namespace mdctrig
