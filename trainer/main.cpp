#include <cstdio>
#include <cstring>
#include <exception>

#include "trainer/train.hpp"

int main(int argc, char** argv) try {
  if (const auto options = mdctrig::train::parse_options(argc, argv)) mdctrig::train::train(*options);
  return 0;
} catch (const std::exception& error) {
  // LibTorch follows the first line of its messages with a stack trace.
  std::fprintf(stderr, "mdctrig-train: %.*s\n", static_cast<int>(std::strcspn(error.what(), "\n")),
               error.what());
  return 1;
}
