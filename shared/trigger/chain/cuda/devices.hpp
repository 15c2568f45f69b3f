// Chooses a device and checks the driver's version. This code does not call the CUDA runtime, so it can be
// tested without CUDA.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "mdctrig/io/error.hpp"

namespace mdctrig::cuda {

/// Domain, bus and device.
using PciAddress = std::array<int, 3>;

/// The CUDA runtime's number for the device that nvidia-smi calls `number`. The runtime lists the fastest
/// device first, whereas nvidia-smi sorts by PCI address. `addresses` are in the runtime's order.
inline int runtime_number(int number, std::span<const PciAddress> addresses) {
  if (number < 0 || number >= std::ssize(addresses))
    throw Error("there is no CUDA device {}: this host has {}, numbered from 0", number, addresses.size());
  std::vector<std::pair<PciAddress, int>> by_bus;
  for (const PciAddress& address : addresses) by_bus.emplace_back(address, by_bus.size());
  std::ranges::sort(by_bus);
  return by_bus[number].second;
}

/// Versions are 1000 × major + 10 × minor. A driver runs the machine code of every toolkit of its major
/// version or before. PTX can need a later driver, which shows when the kernels are loaded.
inline void check_driver(int driver, int runtime) {
  if (driver == 0) throw Error("no CUDA driver is installed");
  if (driver / 1000 < runtime / 1000)
    throw Error(
        "the driver is for CUDA {}.{}, but this build needs {}.{}: upgrade the driver, or build with an "
        "older toolkit",
        driver / 1000, driver % 1000 / 10, runtime / 1000, runtime % 1000 / 10);
}

}  // namespace mdctrig::cuda
