mdctrig_library(link
  SOURCES acknowledged_inbox.cpp acknowledged_outbox.cpp connections.cpp driver.cpp inbox.cpp keys.cpp log.cpp
          options.cpp outbox.cpp receiver.cpp sender.cpp sockets.cpp sources.cpp
  PUBLIC mdctrig::event PRIVATE PkgConfig::zmq Threads::Threads)
