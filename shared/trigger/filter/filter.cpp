#include "mdctrig/filter/filter.hpp"

#include <cstring>
#include <utility>

#include "mdctrig/io/error.hpp"

namespace mdctrig {

FilterStatistics Filter::run(const Rule& rule, std::span<const Frame> frames, Bytes& out,
                             const std::function<void()>& before_frame) {
  FilterStatistics statistics;
  auto lap = [last = std::chrono::steady_clock::now()]() mutable {
    const auto start = std::exchange(last, std::chrono::steady_clock::now());
    return last - start;
  };
  while (!frames.empty()) {
    const std::span taken = fill_batch(rule, frames, statistics);
    frames = frames.subspan(taken.size());
    statistics.packing += lap();

    decisions_.make(rule.chain(), *batch_);
    statistics.matching += lap();

    for (std::size_t slot = 0; const Frame& frame : taken) {
      if (before_frame) before_frame();
      const bool in_batch = rule.can_judge(frame);
      writer_.write(rule, frame, in_batch ? &decisions_ : nullptr, slot, out, statistics);
      slot += in_batch ? frame.header.events : 0;
    }
    statistics.unpacking += lap();
  }
  statistics.unpacking -= statistics.tracking;  // The writer finds the tracks.
  return statistics;
}

FilterStatistics Filter::judge(const Rule& rule, const Frame& frame, Buffer<Verdict>& verdicts) {
  FilterStatistics statistics{.events = frame.header.events, .hits = frame.header.hits};
  fill_batch(rule, {&frame, 1}, statistics);
  if (!rule.can_judge(frame)) {
    verdicts.assign(frame.header.hits, Verdict{Fate::unjudged});
    return statistics;
  }
  verdicts.resize(batch_->keep_bits());
  rule.chain().judge(*batch_, verdicts);
  // The chain leaves padding after each event.
  for (std::size_t event = 1; event < frame.header.events && !verdicts.empty(); ++event)
    std::memmove(verdicts.data() + frame.hit_begin[event],
                 verdicts.data() + batch_->memory().first_keep_bit(event),
                 frame.wires_of(event).size() * sizeof(Verdict));
  verdicts.resize(frame.header.hits);
  return statistics;
}

/// Puts as many of `frames` into the batch as fit, and returns those. A frame that cannot be judged takes no
/// room.
std::span<const Frame> Filter::fill_batch(const Rule& rule, std::span<const Frame> frames,
                                          FilterStatistics& statistics) {
  if (rule.chamber().grid_hash() != grid_hash_)
    throw Error("the filter was made for another chamber than {}", rule.chamber().describe());
  batch_->clear();
  std::size_t count = 0;
  for (; count < frames.size(); ++count) {
    const Frame& frame = frames[count];
    if (rule.can_judge(frame)) {
      if (!batch_->add(frame, rule.columns_read())) break;
      range_check_.sample(rule, frame, statistics);
      if (rule.conditions().has_time_window() && !frame.has(content::tdc))
        statistics.untimed += frame.header.events;
    } else {
      statistics.lacking_columns += frame.header.events;
    }
  }
  if (count == 0)
    throw Error("the frame of event {} has {} hits, too many for an input frame of 4 MiB",
                frames[0].numbers[0], frames[0].header.hits);
  return frames.first(count);
}

void refuse_unsuited(const Rule& rule, const FilterStatistics& statistics, std::string_view source,
                     std::string_view way_out) {
  if (statistics.untimed > 0)
    throw Error(
        "{} has events without tdc, to which the conditions' time window cannot apply; leave out tdc_min and "
        "tdc_max{}",
        source, way_out);
  if (2 * statistics.out_of_range <= statistics.range_checked) return;
  const Network& network = *rule.library().network();
  std::string ranges;
  for (const auto& [name, trained] : {std::pair("tdc", network.tdc), std::pair("adc", network.adc)})
    if (trained)
      ranges +=
          fmt::format("{}{} from {} to {}", ranges.empty() ? "" : " and ", name, trained->low, trained->high);
  throw Error(
      "{} is far from the range that the library was trained on, which is {}; check the unit and the zero, "
      "or take a library for wires alone{}",
      source, ranges, way_out);
}

}  // namespace mdctrig
