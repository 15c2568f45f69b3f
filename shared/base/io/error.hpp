#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace mdctrig {

/// A failure whose message is one line that a user can act on.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace mdctrig
