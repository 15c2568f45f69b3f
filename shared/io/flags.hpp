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

/// CLI11 takes 0042 for octal, and run and event numbers are often padded.
inline void read_integers_as_decimal(CLI::App& app) {
  const auto unpadded = [](std::string text) {
    if (text.empty()) throw CLI::ValidationError("the number is empty");
    const std::size_t first = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
    while (text.size() > first + 1 && text[first] == '0') text.erase(first, 1);
    return text;
  };
  for (CLI::Option* option : app.get_options()) {
    const std::string type = option->get_type_name();
    if (type.starts_with("INT") || type.starts_with("UINT")) option->transform(unpadded);
  }
  for (CLI::App* command : app.get_subcommands([](CLI::App*) { return true; }))
    read_integers_as_decimal(*command);
}

/// Call this once all flags are added. False if it printed the help or the version, and nothing is left to
/// do.
inline bool parse_flags(CLI::App& app, int argc, const char* const* argv) {
  read_integers_as_decimal(app);
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& help) {
    app.exit(help);
    return false;
  }
}

}  // namespace mdctrig
