mdctrig_library(simulation
  SOURCES background.cpp channel.cpp dead_wires.cpp detector.cpp electronics.cpp noise.cpp overlay.cpp
          particle.cpp random.cpp simulate_frames.cpp simulation.cpp transport.cpp
  PUBLIC mdctrig::event
  PRIVATE TBB::tbb)
target_compile_options(mdctrig_simulation PRIVATE -fno-math-errno)
