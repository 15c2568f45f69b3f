// What a menu does to a sample.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "mdctrig/event/frame.hpp"
#include "mdctrig/menu/menu.hpp"
#include "mdctrig/retention/tally.hpp"

namespace mdctrig {

/// Each figure is a share of the events.
struct LineFigures {
  std::string name;
  Figure held;        ///< Before the prescale.
  Figure accepted;    ///< After it.
  Figure alone;       ///< Accepted by no other line.
  Figure efficiency;  ///< Accepted, of the events that have two findable particles.
};

struct MenuFigures {
  Figure accepted;  ///< With the events that are never rejected.
  Figure efficiency;
  std::vector<LineFigures> lines;
};

/// One thread's counts.
class MenuCounter {
 public:
  explicit MenuCounter(const Menu& menu) : menu_(menu), tally_(first_of_line(menu.lines.size())) {}

  /// `out` has the hits and tracks of every event of `in`, and `decided` is what the menu made of it.
  void count(const Frame& in, const Frame& out, const Frame& decided, std::size_t event, std::uint64_t draw);
  void add(const MenuCounter& other) { tally_ += other.tally_; }
  MenuFigures figures() const;

 private:
  /// The counters come in groups of four. The first group is for the whole menu, and then each line has one.
  enum : std::size_t { held, accepted, alone, accepted_findable, events = held, findable_events = alone };
  static constexpr std::size_t first_of_line(std::size_t line) { return 4 * (line + 1); }

  const Menu& menu_;
  Tally tally_;
};

std::string menu_table(const MenuFigures& menu);
nlohmann::ordered_json menu_json(const MenuFigures& menu);

}  // namespace mdctrig
