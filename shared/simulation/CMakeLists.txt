mdctrig_library(simulation
  SOURCES background.cpp channel.cpp detector.cpp overlay.cpp particle.cpp random.cpp simulate_frames.cpp
          simulation.cpp transport.cpp
  PUBLIC mdctrig::event)
target_compile_options(mdctrig_simulation PRIVATE -fno-math-errno)
