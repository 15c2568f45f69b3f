#pragma once

#include <memory>

#include "background_thread.hpp"
#include "decision_store.hpp"
#include "mdctrig/filter/choose_backend.hpp"
#include "mdctrig/filter/rule.hpp"
#include "settings.hpp"

namespace mdctrig::daemon {

/// The library and conditions that the settings name, read once, so that what is stored is what decides.
struct RuleFiles {
  explicit RuleFiles(const Settings& settings);

  link::Time started = link::Clock::now();  ///< Before any file was opened.
  Library library;
  Bytes conditions_text;
  Conditions conditions;
};

struct LoadResult {
  link::Time started;
  std::shared_ptr<const Rule> rule;  ///< None if it failed.
  std::string verdict;               ///< The rule's description, or what was wrong.
  std::string store_failure;         ///< Why the rule's files could not be kept. It is used all the same.
};

/// Makes rules and keeps their files. It also destroys them, on its own thread, so that the event loop
/// spends no time on that. So it must outlive them.
class RuleLoader {
 public:
  RuleLoader(const Settings& settings, const Backend& backend);
  /// Lets the last rule be destroyed first.
  ~RuleLoader() { thread_.flush(link::Clock::now() + std::chrono::seconds(5)); }

  /// Takes the library and conditions out of `files`. Throws if the backend cannot use them.
  LoadResult prepare(RuleFiles& files);
  /// Keeps the files that `result` was prepared from, or notes in it why that failed. It gives up
  /// waiting for a file system that hangs.
  void store(const RuleFiles& files, LoadResult& result);
  /// On the loader's thread: reads, prepares and stores the files, then calls `done`.
  /// A library that is not for `chamber` fails.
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
