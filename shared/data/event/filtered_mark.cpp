#include "mdctrig/event/filtered_mark.hpp"

#include <sys/xattr.h>

#include "mdctrig/io/file.hpp"

namespace mdctrig {
namespace {

constexpr const char* attribute = "user.mdctrig.filtered";
constexpr std::size_t max_marked_bytes = 1 << 20;

struct Mark {
  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t hash;
};

}  // namespace

bool is_marked_filtered(const std::string& path) {
  Mark mark{};
  if (getxattr(path.c_str(), attribute, &mark, sizeof mark) != sizeof mark || mark.size > max_marked_bytes)
    return false;
  File file(path, "re");
  file.seek(mark.offset);
  Bytes rows(mark.size);
  return file.read(rows) == rows.size() && hash(rows) == mark.hash;
}

}  // namespace mdctrig
