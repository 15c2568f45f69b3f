#include "rule_loader.hpp"

#include <future>
#include <thread>

#include "log.hpp"
#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/library/library_file.hpp"
#include "reload.hpp"

namespace mdctrig::daemon {
namespace {

using namespace std::chrono_literals;

/// Reads the files on a detached thread, which we abandon if the file system hangs, so that a later reload
/// can still work.
RuleFiles read_in_time(const Settings& settings) {
  constexpr auto patience = 10s;
  std::packaged_task<RuleFiles()> read([settings] { return RuleFiles(settings); });
  std::future<RuleFiles> files = read.get_future();
  std::thread(std::move(read)).detach();
  if (files.wait_for(patience) != std::future_status::ready) {
    throw Error("{}{}{}{}{} could not be read within {} s; does the file system hang?", settings.library,
                settings.conditions.empty() ? "" : " and ", settings.conditions,
                settings.menu.empty() ? "" : " and ", settings.menu, patience.count());
  }
  return files.get();
}

}  // namespace

RuleFiles::RuleFiles(const Settings& settings) : library(load_library(settings.library)) {
  if (!settings.menu.empty()) {
    menu_text = read_file(settings.menu, max_menu_bytes);
    menu = parse_menu(as_text(menu_text), settings.menu);
  }
  if (settings.conditions.empty()) return;
  conditions_text = read_file(settings.conditions, max_conditions_bytes);
  conditions = parse_conditions(as_text(conditions_text), settings.conditions, library.chamber());
}

RuleLoader::RuleLoader(const Settings& settings, const Backend& backend)
    : settings_(settings), backend_(backend), store_(settings.decision_directory.path, {}) {}

LoadResult RuleLoader::prepare(RuleFiles& files) {
  const std::shared_ptr<const Rule> rule(
      new Rule(backend_, std::move(files.library), std::move(files.conditions), settings_.forward,
               std::move(files.menu)),
      [this](const Rule* old) { thread_.post([old] { delete old; }); });
  return {files.started, rule, printable(rule->describe())};
}

void RuleLoader::store(const RuleFiles& files, LoadResult& result) try {
  const auto keep = [this, decision = result.rule->hash(), library = encode_library(result.rule->library()),
                     conditions = files.conditions_text,
                     menu = files.menu_text] { store_.keep(decision, library, conditions, menu); };
  await_file_system(store_thread_.call(keep), link::Clock::now() + 5s);
} catch (const std::exception& error) {
  result.store_failure = printable(error.what());
}

void RuleLoader::reload(const Chamber& chamber, std::function<void(LoadResult)> done) {
  thread_.post([this, &chamber, done = std::move(done)] {
    LoadResult result{.started = link::Clock::now()};
    try {
      RuleFiles files = read_in_time(settings_);
      const Chamber& found = files.library.chamber();
      if (found.id() != chamber.id() || found.grid_hash() != chamber.grid_hash()) {
        throw Error("{} is for another chamber, {}, and a change of chamber needs a restart",
                    settings_.library, found.describe());
      }
      if (backend_.name() == "cuda" && !agrees_with_reference(backend_, files.library))
        throw Error("{} disagrees with the reference backend on {}", backend_.hardware(), settings_.library);
      result = prepare(files);
      store(files, result);
    } catch (const std::exception& error) {
      result.report = printable(error.what());
    }
    done(std::move(result));
  });
}

void RuleLoader::publish(LoadResult result) {
  if (settings_.runtime_directory.empty()) return;
  thread_.post([this, result = std::move(result)] {
    try {
      publish_report(settings_.runtime_directory, result);
    } catch (const Error& error) {
      log(Level::error, error.what());
    }
  });
}

}  // namespace mdctrig::daemon
