// With `convert IN OUT`, copies an event file. Otherwise it is the daemon.
#include "daemon/daemon.hpp"
#include "mdctrig/event/event_file.hpp"

int main(int argc, char** argv) {
  using namespace mdctrig;
  if (argc != 4 || argv[1] != std::string_view("convert"))
    return daemon::run(argc, argv, mdctrig::choose_backend);
  EventWriter writer(argv[3]);
  for (EventReader reader(argv[2], ReadOptions{.needs_raw = false}); const auto frame = reader.next();)
    writer.write(*frame);
  writer.commit();
}
