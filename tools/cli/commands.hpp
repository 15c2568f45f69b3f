// Each subcommand is one file, which adds its options and its action to the program.
#pragma once

#include <CLI/App.hpp>

namespace mdctrig::cli {

void add_calibrate(CLI::App& app);
void add_convert(CLI::App& app);
void add_display(CLI::App& app);
void add_efficiency(CLI::App& app);
void add_evaluate(CLI::App& app);
void add_geometry(CLI::App& app);
void add_info(CLI::App& app);
void add_keygen(CLI::App& app);
void add_library(CLI::App& app);
void add_library_tune(CLI::App& library);
void add_match(CLI::App& app);
void add_receive(CLI::App& app);
void add_send(CLI::App& app);
void add_simulate(CLI::App& app);
void add_status(CLI::App& app);
void add_tap(CLI::App& app);

}  // namespace mdctrig::cli
