#include "mdctrig/filter/conditioner.hpp"

namespace mdctrig {

Conditioner::Conditioner(const Conditions& conditions, const Chamber& chamber)
    : tdc_min_(conditions.tdc_min),
      tdc_max_(conditions.tdc_max),
      states_(max_layers * max_wires),
      dead_cells_(chamber.superlayers().size() * max_wires) {
  for (std::size_t wire = 0; wire < states_.size(); ++wire)
    states_[wire] = chamber.has(wire) ? State::timed : State::foreign;
  for (const Wire wire : conditions.noisy) states_[wire] = State::dropped;

  for (const Wire wire : conditions.dead) {
    states_[wire] = State::dropped;
    const auto [superlayer, row, column] = chamber.cell(wire);
    auto neighbour = dead_.emplace_back(DeadWire{wire}).neighbours.begin();
    for (const int up : {-1, 0, 1})
      for (const int along : {-1, 0, 1})
        if (up != 0 || along != 0)
          *neighbour++ = chamber.wire_at({superlayer, row + up, column + along}).value_or(wire);

    const int columns = chamber.superlayers()[superlayer].columns;
    for (int offset = 0; offset < window_columns; ++offset)
      dead_cells_[make_window(superlayer, (column + columns - offset) % columns)] |= cell_bit(row, offset);
  }
}

void Conditioner::apply(const Frame& frame, std::size_t event, ConditionedEvent& out) const {
  const std::uint32_t begin = frame.hit_begin[event];
  const std::uint32_t end = frame.hit_begin[event + 1];
  out.wires.resize(end - begin);
  out.origins.resize(end - begin);

  // Which hits stand is as good as random, so the loop has no branch on it.
  const auto keep_standing = [&, wires = out.wires.data(), origins = out.origins.data()](auto is_timely) {
    std::size_t count = 0;
    for (std::uint32_t hit = begin; hit < end; ++hit) {
      const Wire wire = frame.wires[hit];
      wires[count] = wire;
      origins[count] = hit;
      count += (static_cast<unsigned>(states_[wire]) + is_timely(hit)) / 2;
    }
    return count;
  };
  const std::uint32_t earliest = tdc_min_;
  const std::uint32_t span = tdc_max_ - earliest;
  const std::size_t standing =
      frame.has(content::tdc)
          ? keep_standing([&](std::uint32_t hit) { return frame.tdc[hit] - earliest <= span; })
          : keep_standing([](std::uint32_t) { return true; });
  out.wires.resize(standing);
  out.origins.resize(standing);
  if (!dead_.empty()) add_dead_wires(out);
}

void Conditioner::add_dead_wires(ConditionedEvent& event) const {
  event.lit.resize(states_.size());
  std::uint8_t* const lit = event.lit.data();
  for (const Wire wire : event.wires) lit[wire] = 1;
  for (const DeadWire& dead : dead_) {
    int count = 0;
    for (const Wire neighbour : dead.neighbours) count += lit[neighbour];
    if (count >= 2) event.wires.push_back(dead.wire);
  }
  for (const Wire wire : event.wires) lit[wire] = 0;
}

}  // namespace mdctrig
