// Kinds of command-line flag that CLI11 lacks. Only for programs that use it.
#pragma once

#include <fmt/core.h>

#include <CLI/App.hpp>

namespace mdctrig {

/// Unlike CLI::Range, this refuses NaN.
inline CLI::Validator number_within(double low, double high) {
  return {[=](const std::string& text) {
            double value = 0;
            const bool good = CLI::detail::lexical_cast(text, value) && value >= low && value <= high;
            return good ? "" : fmt::format("expected a number from {} to {}, not '{}'", low, high, text);
          },
          ""};
}

/// A flag whose value is one of `names`, in any letter case. `store` gets its index.
inline CLI::Option* add_choice_flag(CLI::App& app, const std::string& name,
                                    const std::vector<std::string>& names,
                                    const std::function<void(std::size_t)>& store, const std::string& help) {
  const auto choose = [=](const std::string& given) {
    const auto choice = std::ranges::find(names, CLI::detail::to_lower(given));
    if (choice == names.end()) {
      throw CLI::ValidationError(
          name, fmt::format("expected {}, not '{}'", CLI::detail::join(names, " or "), given));
    }
    store(choice - names.begin());
  };
  return app.add_option_function<std::string>(name, choose, help)->type_name(CLI::detail::join(names, "|"));
}

/// An empty path means "none" or the default further down, but from a script it means an unset variable.
template <class Paths>
CLI::Option* add_file_flag(CLI::App& app, const std::string& name, Paths& paths, const std::string& help) {
  return app.add_option(name, paths, help)->type_name("PATH")->check([](const std::string& given) {
    return given.empty() ? "the path is empty" : "";
  });
}

}  // namespace mdctrig
