# What tools/conda installs. The lower bounds keep the solver from trading one library's age for another's.
channels:
  - conda-forge
dependencies:
  - cmake >=4.4
  - gxx_linux-64 >=16
  - ninja
  - patchelf
  - pip
  - pkg-config
  # One for which all of requirements.txt has wheels.
  - python =3.13
  # The C library of Enterprise Linux 9. What is linked against it runs there and on every later one.
  - sysroot_linux-64 =2.34

  - cli11
  - cppzmq
  - fmt >=12
  - libboost-devel
  - libhwy >=1.4
  - libsystemd0
  - libtorch >=2.10 cpu*
  - nlohmann_json
  - prometheus-cpp
  - spdlog >=1.16
  - tbb-devel
  - zeromq

  - benchmark
  - gmock
  - rapidcheck
