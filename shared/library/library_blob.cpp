#include <array>
#include <cstring>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"
#include "mdctrig/library/library_file.hpp"

namespace mdctrig {

/// The bytes of stcf.tpl, which the build embeds.
ByteView shipped_library_blob();

namespace {

constexpr std::size_t max_blob_bytes = 4 << 20;

/// The layers and the templates follow as they are in memory, and then the texts.
struct BlobHeader {
  std::array<char, 4> magic{'M', 'D', 'C', 'L'};
  std::uint32_t version = 1;
  std::uint32_t layers = 0;
  std::uint32_t templates = 0;
  std::uint32_t notes = 0;
  std::uint32_t size = 0;
};
static_assert(sizeof(BlobHeader) == 24 && sizeof(Layer) == 48 && sizeof(Template) == 24);

template <class T>
void put(Bytes& blob, const T& value) {
  append(blob, std::as_bytes(std::span(&value, 1)));
}

void put(Bytes& blob, const std::string& text) {
  put(blob, static_cast<std::uint32_t>(text.size()));
  append(blob, std::as_bytes(std::span(text)));
}

/// Takes `count` values off the front of `rest`.
template <class Container>
Container take(ByteView& rest, std::size_t count) {
  const std::size_t size = count * sizeof(typename Container::value_type);
  if (size > rest.size()) throw Error("the library is malformed: its counts and size disagree");
  Container values(count, typename Container::value_type());
  if (count > 0) std::memcpy(values.data(), rest.data(), size);
  rest = rest.subspan(size);
  return values;
}

template <class T>
T take(ByteView& rest) {
  return take<std::vector<T>>(rest, 1).front();
}

std::string take_text(ByteView& rest) { return take<std::string>(rest, take<std::uint32_t>(rest)); }

}  // namespace

Bytes encode_library(const Library& library) {
  Bytes blob(sizeof(BlobHeader));
  append(blob, std::as_bytes(library.chamber().layers()));
  append(blob, std::as_bytes(library.templates()));
  put(blob, library.chamber().name());
  for (const auto& [key, value] : library.provenance()) {
    put(blob, key);
    put(blob, value);
  }
  BlobHeader header;
  header.layers = library.chamber().layers().size();
  header.templates = library.templates().size();
  header.notes = library.provenance().size();
  header.size = blob.size() + sizeof(std::uint64_t);
  if (header.size > max_blob_bytes) throw Error("the library's notes take it past the limit of 4 MiB");
  std::memcpy(blob.data(), &header, sizeof header);
  put(blob, hash(blob));
  return blob;
}

Library decode_library(ByteView blob) {
  const BlobHeader expected;
  if (blob.size() < sizeof expected.magic ||
      std::memcmp(blob.data(), &expected.magic, sizeof expected.magic) != 0)
    throw Error("this is not a library blob; `mdctrig library import` makes one from a CSV");
  if (blob.size() < sizeof expected + sizeof(std::uint64_t)) throw Error("the library is cut short");
  ByteView rest = blob.first(blob.size() - sizeof(std::uint64_t));
  ByteView checksum = blob.subspan(rest.size());
  const bool intact = hash(rest) == take<std::uint64_t>(checksum);
  const auto header = take<BlobHeader>(rest);
  if (header.version != expected.version)
    throw Error("the library has format version {}, but this release reads version {}", header.version,
                expected.version);
  if (blob.size() < header.size)
    throw Error("the library is cut short: {} of {} bytes", blob.size(), header.size);
  if (!intact) throw Error("the library is corrupt: its checksum does not match");

  auto layers = take<std::vector<Layer>>(rest, header.layers);
  auto templates = take<std::vector<Template>>(rest, header.templates);
  Chamber chamber(take_text(rest), std::move(layers));
  Provenance provenance;
  for (std::uint32_t note = 0; note < header.notes; ++note) {
    std::string key = take_text(rest);
    provenance[std::move(key)] = take_text(rest);
  }
  if (!rest.empty()) throw Error("the library is malformed: bytes are left over");
  return {std::move(chamber), std::move(templates), std::move(provenance)};
}

Library load_library(const std::string& path) {
  if (path.empty() || path == shipped_name) return decode_library(shipped_library_blob());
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
