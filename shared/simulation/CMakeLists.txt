mdctrig_library(simulation
  SOURCES background.cpp channel.cpp detector.cpp overlay.cpp particle.cpp random.cpp simulate_frames.cpp
          simulation.cpp transport.cpp
  PUBLIC mdctrig::event)
