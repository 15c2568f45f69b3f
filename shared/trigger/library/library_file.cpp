#include "mdctrig/library/library_file.hpp"

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"

namespace mdctrig {

Library load_library(const std::string& path) {
  if (const auto blob = shipped_blob(path.empty() ? shipped_name : path)) return decode_library(*blob);
  if (has_extension(path, ".hits")) throw Error("{} is an event file, not a library", path);
  const Bytes blob = read_file(path, max_blob_bytes);
  try {
    return decode_library(blob);
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

void save_library(const Library& library, const std::string& path) {
  if (!has_extension(path, ".tpl")) throw Error("{}: a library blob's name must end in .tpl", path);
  AtomicFile file(path);
  file.write(encode_library(library));
  file.sync();
  file.commit();
}

}  // namespace mdctrig
