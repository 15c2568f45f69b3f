#include "mdctrig/recording/stored_events.hpp"

#include <charconv>
#include <utility>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig {
namespace {

std::uint64_t hash_of(std::string_view rows) { return hash(std::as_bytes(std::span(rows))); }

/// Parses the "run,event," at the start of a row into `name`, and returns that text. Returns an empty view if
/// the row starts with anything else.
std::string_view read_name(std::string_view row, StoredEvents::Name& name) {
  const char* const first = row.data();
  const char* const end = first + row.size();
  const auto run = std::from_chars(first, end, name.first);
  if (run.ec != std::errc() || run.ptr == end || *run.ptr != ',') return {};
  const auto event = std::from_chars(run.ptr + 1, end, name.second);
  if (event.ec != std::errc() || event.ptr == end || *event.ptr != ',') return {};
  return {first, event.ptr + 1};
}

}  // namespace

void StoredEvents::scan(AppendFile& csv, std::uint64_t offset, std::uint64_t end) {
  for (std::size_t length = 1 << 20; offset < end;) {
    std::string_view text = as_text(csv.read(offset, std::min<std::uint64_t>(length, end - offset)));
    const bool is_last = offset + text.size() == end;
    text = text.substr(0, text.rfind('\n') + 1);
    const std::uint64_t before = offset;
    while (!text.empty()) {
      Name name;
      const std::string_view start = read_name(text, name);
      std::string_view rest = text;
      do {
        rest.remove_prefix(rest.find('\n') + 1);
      } while (!start.empty() && rest.starts_with(start));
      if (rest.empty() && !is_last) break;  // The event may continue in the next chunk.
      if (!start.empty()) {
        add(name, text.substr(0, text.size() - rest.size()));
        last_found_ = name;
      } else if (!text.starts_with('#') && !ends_line(text[0])) {
        throw Error("cannot append to {}: the row at byte {} does not start with a run and an event",
                    csv.path(), offset);
      }
      offset += text.size() - rest.size();
      text = rest;
    }
    if (is_last) return;
    if (offset == before) length *= 2;
  }
}

void StoredEvents::add(const Name& name, std::string_view rows) {
  if (recent_.size() == recent_events) less_recent_ = std::exchange(recent_, {});
  names_.insert(name.first, name.second);
  recent_[name] = {rows.size(), hash_of(rows)};
  if (name == last_found_) last_found_.reset();
}

std::optional<std::size_t> StoredEvents::stored_part(const Name& name, std::string_view rows) const {
  if (!names_.contains(name.first, name.second)) return 0;
  for (const Recent* events : {&recent_, &less_recent_}) {
    const auto found = events->find(name);
    if (found == events->end()) continue;
    const Rows& stored = found->second;
    if (hash_of(name == last_found_ ? rows.substr(0, stored.size) : rows) == stored.hash) return stored.size;
    break;
  }
  return std::nullopt;
}

}  // namespace mdctrig
