#include "frames.hpp"
#include "mdctrig/event/event_file.hpp"
#include "mdctrig/filter/filter.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/library/library_file.hpp"

namespace mdctrig::python {
namespace {

/// A rule with its backend. Threads may share it.
struct PreparedRule {
  PreparedRule(const Path& library, const Path& conditions, const Path& menu, const std::string& backend,
               Forward forward)
      : PreparedRule(load_library(library), conditions, menu, backend, forward) {}
  PreparedRule(const Library& library, const Path& conditions, const Path& menu, const std::string& backend,
               Forward forward)
      : choice(choose_backend(backend, library)),
        rule(*choice.backend, library, load_conditions(conditions, library.chamber()), forward,
             load_menu(menu)) {}

  BackendChoice choice;
  Rule rule;
};

/// One input on its way through a rule, a frame a call, so that Python sees its signals in between.
class Matching {
 public:
  explicit Matching(const PreparedRule& prepared)
      : rule_(prepared.rule), filter_(*prepared.choice.backend, rule_.chamber(), rule_.forward()) {}

  /// Gives no frame at the reader's end.
  nb::list match_next(EventReader& reader) {
    return unlocked([&](Bytes& out) {
      if (const std::optional<Frame> frame = reader.next()) match(*frame, out);
    });
  }

  nb::list match_frame(const FrameView& view, const ReadOptions& options) {
    return unlocked([&](Bytes& out) {
      const Frame& frame = view.frame();
      options.refuse_table_options("a frame");
      if (frame.header.chamber != rule_.chamber().id())
        throw Error("the frame is of another chamber than the library's, {}", rule_.chamber().describe());
      if (frame.is_filtered()) {
        Bytes sealed = view.sealed();
        apply_read_rules(sealed, options, "the frame");
      }
      match(frame, out);
    });
  }

  /// Each hit's Fate, and its score or NaN.
  nb::tuple judge(const FrameView& view) {
    std::vector<std::uint8_t> fates(view.frame().header.hits);
    std::vector<float> scores(fates.size());
    {
      const WithoutLock released;
      Buffer<Verdict> verdicts;
      filter_.judge(rule_, view.frame(), verdicts);
      const bool has_network = rule_.library().network() != nullptr;
      for (std::size_t hit = 0; const Verdict verdict : verdicts) {
        const bool scored = has_network && (verdict.fate == Fate::kept || verdict.fate == Fate::network);
        scores[hit] = scored ? static_cast<float>(verdict.score) : NAN;
        fates[hit++] = static_cast<std::uint8_t>(verdict.fate);
      }
    }
    return nb::make_tuple(array_of(std::move(fates)), array_of(std::move(scores)));
  }

  void refuse_unsuited(std::string_view source) const {
    mdctrig::refuse_unsuited(rule_, statistics_, source,
                             ", or give as_daemon=True to decide as the daemon did");
  }
  const FilterStatistics& statistics() const { return statistics_; }

 private:
  static nb::list unlocked(const std::function<void(Bytes&)>& work) {
    Bytes out;
    {
      const WithoutLock released;
      work(out);
    }
    return fields_of(std::move(out));
  }

  void match(const Frame& frame, Bytes& out) { statistics_ += filter_.run(rule_, {&frame, 1}, out); }

  const Rule& rule_;
  Filter filter_;
  FilterStatistics statistics_;
};

double chain_seconds(const FilterStatistics& statistics) {
  return std::chrono::duration<double>(statistics.packing + statistics.matching + statistics.tracking +
                                       statistics.unpacking)
      .count();
}

}  // namespace

void bind_matching(nb::module_& module) {
  nb::class_<Forward>(module, "Forward").def("__init__", [](Forward* self, std::string_view tables) {
    new (self) Forward(Forward::parse(tables));
  });
  nb::class_<PreparedRule>(module, "Rule")
      .def(nb::init<const Path&, const Path&, const Path&, const std::string&, Forward>(), Unlocked())
      .def("chamber", [](const PreparedRule& prepared) -> Chamber { return prepared.rule.chamber(); })
      .def("hash", [](const PreparedRule& prepared) { return prepared.rule.hash(); })
      .def("describe", [](const PreparedRule& prepared) { return prepared.rule.describe(); })
      .def("columns",
           [](const PreparedRule& prepared) { return hit_column_names(prepared.rule.library().columns()); });
  nb::class_<FilterStatistics>(module, "Statistics")
      .def_ro("events", &FilterStatistics::events)
      .def_ro("unjudged", &FilterStatistics::unjudged)
      .def_ro("lacking_columns", &FilterStatistics::lacking_columns)
      .def_ro("past_limit", &FilterStatistics::past_limit)
      .def_prop_ro("seconds", chain_seconds);
  nb::class_<Matching>(module, "Matching")
      .def(nb::init<const PreparedRule&>(), nb::keep_alive<1, 2>(), Unlocked())
      .def("match_next", &Matching::match_next)
      .def("match_frame", &Matching::match_frame)
      .def("judge", &Matching::judge)
      .def("refuse_unsuited", &Matching::refuse_unsuited)
      .def("statistics", &Matching::statistics, nb::rv_policy::copy);
}

}  // namespace mdctrig::python
