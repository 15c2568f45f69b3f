// The trigger without its daemon: matches the frames of an event file with the shipped library.
#include <mdctrig/event/event_file.hpp>
#include <mdctrig/filter/filter.hpp>
#include <mdctrig/io/error.hpp>
#include <mdctrig/library/library_file.hpp>

int main(int argc, char** argv) try {
  using namespace mdctrig;
  if (argc != 2) throw Error("give one .hits or .csv file");
  const Library library = load_library("");
  const BackendChoice choice = choose_backend("auto", library);
  const Rule rule(*choice.backend, library);
  Filter filter(*choice.backend, rule.chamber());

  FilterStatistics total;
  Bytes output;  // Its frames would go on to the next stage.
  for (EventReader reader(argv[1], rule.chamber()); const auto frame = reader.next(); output.clear())
    total += filter.run(rule, {&*frame, 1}, output);
  fmt::print("{} events, {} hits, {} kept, {} segments\n", total.events, total.hits, total.kept_hits,
             total.segments);
} catch (const std::exception& error) {
  fmt::print(stderr, "in_process: {}\n", error.what());
  return 1;
}
