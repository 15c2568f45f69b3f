// Kinds of command-line flag that CLI11 lacks. Include this only in programs that use CLI11.
#pragma once

#include <fmt/format.h>

#include <sys/stat.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <charconv>
#include <cmath>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig {

/// A validator for a range of numbers. Unlike CLI::Range, it refuses NaN.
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

/// A flag whose text `parse` turns into the value of `target`. An Error of `parse` is reported for the flag.
CLI::Option* add_parsed_flag(CLI::App& app, const std::string& name, auto& target, auto parse,
                             const std::string& help) {
  const auto store = [&target, parse, name](const std::string& text) {
    try {
      target = parse(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return app.add_option_function<std::string>(name, store, help);
}

/// Makes a flag repeatable and lets it take a comma-separated list, without consuming the arguments after it.
inline CLI::Option* as_list(CLI::Option* option) { return option->delimiter(',')->allow_extra_args(false); }

/// Makes a flag refuse an empty path. The libraries would read it as "none" or "the default", but on a
/// command line it usually comes from an unset shell variable.
inline CLI::Option* as_path(CLI::Option* option) {
  return option->type_name("PATH")->check(
      [](const std::string& given) { return given.empty() ? "the path is empty" : ""; });
}

/// Adds a flag that names a file to read.
template <class Paths>
CLI::Option* add_file_flag(CLI::App& app, const std::string& name, Paths& paths, const std::string& help) {
  return as_path(app.add_option(name, paths, help));
}

/// Whether output written to `path` would be mixed with what the program prints.
inline bool is_standard_output(const std::string& path) {
  struct stat named{};
  struct stat out{};
  return path == "-" || (stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &out) == 0 &&
                         named.st_dev == out.st_dev && named.st_ino == out.st_ino && !S_ISCHR(out.st_mode));
}

/// Adds a flag that names a file to write. No other flag of the command may name the same file.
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

/// Makes every integer flag read 0042 as decimal and accept 1e6. CLI11 alone reads 0042 as octal, although
/// run and event numbers are often padded with zeros.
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

/// Parses the command line, after all flags are added. Returns false if it printed the help or the version,
/// so that the program should exit.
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
