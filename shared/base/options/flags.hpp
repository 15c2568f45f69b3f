// Kinds of command-line flag that CLI11 lacks. Only for programs that use it.
#pragma once

#include <fmt/format.h>

#include <sys/stat.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <charconv>
#include <cmath>

#include "mdctrig/io/file.hpp"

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

/// Makes a flag take values with commas between them, and be repeated, without swallowing what follows it.
inline CLI::Option* as_list(CLI::Option* option) { return option->delimiter(',')->allow_extra_args(false); }

/// An empty path means "none" or the default further down, but from a script it means an unset variable.
inline CLI::Option* as_path(CLI::Option* option) {
  return option->type_name("PATH")->check(
      [](const std::string& given) { return given.empty() ? "the path is empty" : ""; });
}

/// A file to read.
template <class Paths>
CLI::Option* add_file_flag(CLI::App& app, const std::string& name, Paths& paths, const std::string& help) {
  return as_path(app.add_option(name, paths, help));
}

/// Whether what is written there would be mixed with what the program prints.
inline bool is_standard_output(const std::string& path) {
  struct stat named{};
  struct stat out{};
  return path == "-" || (stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &out) == 0 &&
                         named.st_dev == out.st_dev && named.st_ino == out.st_ino && !S_ISCHR(out.st_mode));
}

/// A file to write. It must be no file that another flag of the command names.
template <class Path>
CLI::Option* add_output_flag(CLI::App& app, const std::string& name, Path& path, const std::string& help) {
  CLI::Option* const output = add_file_flag(app, name, path, help)->type_name("OUT");
  return output->check([&app, output](const std::string& given) -> std::string {
    if (is_standard_output(given))
      return given + " is standard output, which takes the summary; give a file or a named pipe";
    for (const CLI::Option* other : app.get_options()) {
      const bool is_input = other->get_type_name().starts_with("PATH");
      if (other == output || !(is_input || other->get_type_name().starts_with("OUT"))) continue;
      for (const std::string& theirs : other->results()) {
        if (same_file(given, theirs))
          return fmt::format("{} is {} (see {}); write to another name", given,
                             is_input ? "both input and output" : "written twice", other->get_name());
      }
    }
    return {};
  });
}

/// CLI11 takes 0042 for octal, though run and event numbers are often padded, and does not take 1e6.
inline void read_integers_as_decimal(CLI::App& app) {
  const auto unpadded = [](std::string text) {
    const std::size_t first = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
    if (text.size() == first || text.find_first_not_of("0123456789", first) != std::string::npos) {
      double value = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
      if (error != std::errc() || end != text.data() + text.size() || value != std::floor(value) ||
          !(std::abs(value) < 0x1p53))
        throw CLI::ValidationError(text.empty() ? "the number is empty"
                                                : fmt::format("expected a whole number, not '{}'", text));
      return fmt::format("{:.0f}", value);
    }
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

/// Call this once all flags are added. False if it printed the help or the version, which is all to be done.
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
