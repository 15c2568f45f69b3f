mdctrig_library(link
  SOURCES acknowledged_inbox.cpp acknowledged_outbox.cpp connections.cpp driver.cpp host.cpp inbox.cpp keys.cpp log.cpp
          monitored_socket.cpp name_lookup.cpp options.cpp outbox.cpp receiver.cpp sender.cpp sequence_tracker.cpp
          socket_factory.cpp sockets.cpp tap_sender.cpp
  INSTALL options.hpp receiver.hpp sender.hpp statistics.hpp
  PUBLIC mdctrig::event PRIVATE PkgConfig::zmq Threads::Threads)
