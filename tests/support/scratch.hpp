#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "mdctrig/io/bytes.hpp"
#include "mdctrig/io/error.hpp"

namespace mdctrig::testing {

/// A temporary folder, which is removed when the test ends.
class Scratch {
 public:
  Scratch() { std::filesystem::create_directory(folder_); }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string path(std::string_view name) const { return folder_ / name; }
  std::string write(std::string_view name, std::string_view text) const {
    std::ofstream(path(name), std::ios::binary) << text;
    return path(name);
  }
  std::string write(std::string_view name, ByteView bytes) const {
    return write(name, std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }
  std::string read(std::string_view name) const {
    std::ifstream file(path(name), std::ios::binary);
    return {std::istreambuf_iterator(file), {}};
  }
  auto files() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }

 private:
  std::filesystem::path folder_ = ::testing::TempDir() + fmt::format("mdctrig-{:x}", std::random_device()());
};

/// Succeeds if `action` throws an Error whose message has `words` in it.
template <class Action>
::testing::AssertionResult refuses(std::string_view words, Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view(error.what()).contains(words)) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "\"" << error.what() << "\" lacks \"" << words << "\"";
  }
  return ::testing::AssertionFailure() << "accepted; expected \"" << words << "\"";
}

}  // namespace mdctrig::testing
