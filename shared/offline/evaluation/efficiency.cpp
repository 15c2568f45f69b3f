#include "mdctrig/evaluation/efficiency.hpp"

#include <nlohmann/json.hpp>
#include <ranges>

#include "mdctrig/evaluation/figure_json.hpp"
#include "mdctrig/evaluation/text_table.hpp"
#include "mdctrig/filter/filter_file.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/watch/track_probe.hpp"

namespace mdctrig {
namespace {

/// Where the counters lie in a Tally. After the events, each part of the sample has its tracks, hits and kept
/// hits.
struct PartLayout {
  static constexpr std::size_t events = 0;
  static constexpr std::size_t all = 1;
  std::size_t superlayer(std::size_t index) const { return all + 3 * (1 + index); }
  std::size_t pt(std::size_t index) const { return superlayer(superlayers + index); }

  std::size_t superlayers;
};

void add_track(std::span<std::uint64_t> counts, std::size_t part, const Count& count) {
  counts[part] += count.hits > 0 ? 1 : 0;
  counts[part + 1] += static_cast<std::uint64_t>(count.hits);
  counts[part + 2] += static_cast<std::uint64_t>(count.kept);
}

}  // namespace

Efficiency measure_efficiency(const std::string& path, const Library& library, const Conditions& conditions,
                              EvaluationSettings settings) {
  required_field(library.chamber(), conditions);
  const PartLayout layout{library.chamber().superlayers().size()};
  const std::vector<double>& edges = settings.pt_edges;
  std::vector<Tally> tallies(settings.threads, Tally(layout.pt(edges.size() + 1)));
  std::vector<std::optional<TrackProbe>> probes(settings.threads);
  const auto count = [&](unsigned thread, const Frame& in, const Frame& /*out*/) {
    if (!probes[thread]) probes[thread].emplace(library, conditions);
    probes[thread]->probe(in, [&](std::size_t event, std::span<const ProbedTrack> tracks) {
      const std::span counts = tallies[thread].of_draw(Tally::draw_of(in.header.run, in.numbers[event]));
      counts[layout.events] += 1;
      for (const ProbedTrack& track : tracks) {
        const Count whole = total_of(track.by_superlayer);
        add_track(counts, layout.all, whole);
        add_track(counts, layout.pt(std::ranges::upper_bound(edges, track.pt_mev) - edges.begin()), whole);
        for (std::size_t i = 0; i < layout.superlayers; ++i)
          add_track(counts, layout.superlayer(i), track.by_superlayer[i]);
      }
    });
  };
  // Events that do not suit the library are what this is meant to show, so they are not refused.
  settings.reading.as_daemon = true;
  const auto backend = cpu_backend();
  const Rule rule(*backend, library, conditions);
  const FilterStatistics statistics =
      filter_file(path, *backend, rule, settings.threads, {.in_parallel = count}, settings.reading);

  Tally& tally = tallies[0];
  for (const Tally& other : tallies | std::views::drop(1)) tally += other;
  if (tally.total(layout.events) == 0)
    throw Error("{} has no event that the library can judge{}", path,
                statistics.lacking_columns > 0 ? ": it needs " + hit_column_names(library.columns()) : "");
  const auto part = [&](std::size_t first) {
    return Efficiency::Part{tally.total(first), tally.total(first + 1), tally.ratio(first + 2, first + 1)};
  };
  Efficiency result{.events = tally.total(layout.events), .all = part(layout.all), .pt_edges = edges};
  for (std::size_t i = 0; i < layout.superlayers; ++i)
    result.by_superlayer.push_back(part(layout.superlayer(i)));
  for (std::size_t i = 0; i <= edges.size(); ++i) result.by_pt.push_back(part(layout.pt(i)));
  return result;
}

std::string Efficiency::text() const {
  using namespace text_table;
  const std::string opening =
      fmt::format("{} events, with {} long tracks in their raw hits\n", events, all.tracks);
  if (all.tracks == 0) return opening + "Without such tracks, the retention cannot be measured.\n";
  const auto table_of = [](std::string heading, std::span<const Part> parts, auto name_of) {
    std::vector<Row> rows{{std::move(heading), "tracks", "hits", "retention"}};
    for (const auto [index, part] : std::views::enumerate(parts))
      if (part.tracks > 0)
        rows.push_back({name_of(index), std::to_string(part.tracks), std::to_string(part.hits),
                        percent(part.retention)});
    return table(rows);
  };
  return opening + fmt::format("The trigger keeps {} of their hits.\n", percent(all.retention)) +
         table_of("superlayer", by_superlayer, [](std::size_t index) { return std::to_string(index); }) +
         table_of("pT, MeV/c", by_pt, [&](std::size_t index) {
           const double from = index == 0 ? 0 : pt_edges[index - 1];
           return index < pt_edges.size() ? fmt::format("{} to {}", from, pt_edges[index])
                                          : fmt::format("from {}", from);
         });
}

std::string Efficiency::json() const {
  using Json = nlohmann::ordered_json;
  const auto with_part = [](Json object, const Part& part) {
    object["tracks"] = part.tracks;
    object["track_hits"] = part.hits;
    put(object, "track_hit_retention", part.retention);
    return object;
  };
  Json object = with_part({{"events", events}}, all);
  for (const auto [index, part] : std::views::enumerate(by_superlayer))
    object["by_superlayer"].push_back(with_part({{"superlayer", index}}, part));
  for (std::size_t i = 0; i < by_pt.size(); ++i) {
    const Json range{{"pt_min_mev", i == 0 ? 0 : pt_edges[i - 1]},
                     {"pt_max_mev", i < pt_edges.size() ? Json(pt_edges[i]) : Json()}};
    object["by_pt"].push_back(with_part(range, by_pt[i]));
  }
  return object.dump(2) + '\n';
}

}  // namespace mdctrig
