#pragma once

#include <memory>

#include "background_thread.hpp"
#include "decision_store.hpp"
#include "mdctrig/filter/choose_backend.hpp"
#include "mdctrig/filter/rule.hpp"
#include "settings.hpp"

namespace mdctrig::daemon {

/// The library, conditions and menu that the settings name. They are read once, so that the stored copies are
/// exactly the ones in use.
struct RuleFiles {
  explicit RuleFiles(const Settings& settings);

  link::Time started = link::Clock::now();  ///< Taken before any file is opened.
  Library library;
  Bytes conditions_text;
  Conditions conditions;
  Bytes menu_text;
  Menu menu;
};

struct LoadResult {
  link::Time started;
  std::shared_ptr<const Rule> rule;  ///< Null if loading failed.
  std::string report;                ///< The rule's description, or what was wrong.
  std::string store_failure;         ///< Why the rule's files could not be stored. The rule is still used.
};

/// Makes rules and stores their files. It also destroys old rules, on its own thread, to spare the event loop
/// that work. So the loader must outlive its rules.
class RuleLoader {
 public:
  RuleLoader(const Settings& settings, const Backend& backend);
  /// Waits for the loader's thread to destroy the last rule.
  ~RuleLoader() { thread_.flush(link::Clock::now() + std::chrono::seconds(5)); }

  /// Takes the library, conditions and menu out of `files`. Throws if the backend cannot use them.
  LoadResult prepare(RuleFiles& files);
  /// Stores the files that `result` was prepared from, or records in `result` why that failed. Gives up after
  /// five seconds if the file system hangs.
  void store(const RuleFiles& files, LoadResult& result);
  /// On the loader's thread: reads, prepares and stores the files, then calls `done`.
  /// The reload fails if the library is not for `chamber`.
  void reload(const Chamber& chamber, std::function<void(LoadResult)> done);
  /// Tells `mdctrigd --reload` of a result, from the loader's thread.
  void publish(LoadResult result);

 private:
  const Settings& settings_;
  const Backend& backend_;
  DecisionStore store_;
  BackgroundThread store_thread_{"mdctrigd-store", Priority::normal, 16};
  BackgroundThread thread_{"mdctrigd-load", Priority::low};
};

}  // namespace mdctrig::daemon
