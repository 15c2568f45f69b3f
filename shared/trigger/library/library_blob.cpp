// A library as bytes: a list of named sections, under one checksum. docs/formats.md gives the layout.
#include <array>
#include <cstring>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/library/library_file.hpp"

namespace mdctrig {
namespace {

constexpr std::array magic{'M', 'D', 'C', 'L'};
constexpr std::uint32_t blob_version = 2;
constexpr std::size_t checksum_bytes = sizeof(std::uint64_t);

/// Layers and templates are stored as they are in memory.
static_assert(sizeof(Layer) == 48 && sizeof(Template) == 24);

/// Both versions store the file's size in the same place, so one check detects a truncated file in either.
struct BlobHeader {
  std::array<char, 4> magic = mdctrig::magic;
  std::uint32_t version = blob_version;
  std::array<std::uint32_t, 3> counts{};  ///< Version 1: layers, templates, notes. Version 2: sections, 0, 0.
  std::uint32_t size = 0;
};
static_assert(sizeof(BlobHeader) == 24);

using Sections = std::map<std::string, ByteView>;

void put_sized(Bytes& blob, ByteView bytes) {
  const std::uint32_t size = bytes.size();
  append(blob, std::as_bytes(std::span(&size, 1)));
  append(blob, bytes);
}

void put_text(Bytes& blob, std::string_view text) { put_sized(blob, std::as_bytes(std::span(text))); }

[[noreturn]] void malformed(std::string_view why) { throw Error("the library is malformed: {}", why); }

/// Takes `size` bytes off the front of `rest`.
ByteView take_bytes(ByteView& rest, std::size_t size) {
  if (size > rest.size()) malformed("its counts and size disagree");
  return std::exchange(rest, rest.subspan(size)).first(size);
}

template <class T>
T take(ByteView& rest) {
  T value;
  std::memcpy(&value, take_bytes(rest, sizeof value).data(), sizeof value);
  return value;
}

ByteView take_sized(ByteView& rest) { return take_bytes(rest, take<std::uint32_t>(rest)); }
std::string take_text(ByteView& rest) { return std::string(as_text(take_sized(rest))); }

template <class T>
std::vector<T> array_of(ByteView section) {
  std::vector<T> values;
  while (!section.empty()) values.push_back(take<T>(section));
  return values;
}

/// Version 1 has the four sections that every library has, unnamed and in a fixed order.
Sections sections_of_version_1(const BlobHeader& header, ByteView body) {
  Sections sections;
  sections["layers"] = take_bytes(body, header.counts[0] * sizeof(Layer));
  sections["templates"] = take_bytes(body, header.counts[1] * sizeof(Template));
  sections["chamber"] = take_sized(body);
  sections["notes"] = body;
  return sections;
}

Sections sections_of_version_2(const BlobHeader& header, ByteView body) {
  Sections sections;
  while (!body.empty()) {
    const std::string name = take_text(body);
    sections[name] = take_sized(body);
  }
  if (header.counts != std::array<std::uint32_t, 3>{static_cast<std::uint32_t>(sections.size())})
    malformed("its sections are miscounted, or one comes twice");
  return sections;
}

Sections checked_sections(ByteView blob) {
  if (!as_text(blob).starts_with({magic.data(), magic.size()}))
    throw Error("this is not a library blob; `mdctrig library import` makes one from a CSV");
  if (blob.size() < sizeof(BlobHeader) + checksum_bytes) throw Error("the library is cut short");
  ByteView body = blob.first(blob.size() - checksum_bytes);
  ByteView checksum = blob.last(checksum_bytes);
  const bool intact = hash(body) == take<std::uint64_t>(checksum);
  const auto header = take<BlobHeader>(body);
  if (header.version < 1 || header.version > blob_version)
    throw Error("the library has format version {}, but this release reads versions 1 to {}", header.version,
                blob_version);
  if (blob.size() < header.size)
    throw Error("the library is cut short: {} of {} bytes", blob.size(), header.size);
  if (!intact) throw Error("the library is corrupt: its checksum does not match");
  return header.version == 1 ? sections_of_version_1(header, body) : sections_of_version_2(header, body);
}

}  // namespace

Bytes encode_library(const Library& library) {
  BlobHeader header;
  Bytes blob(sizeof header);
  const auto put_section = [&](std::string_view name, ByteView bytes) {
    put_text(blob, name);
    put_sized(blob, bytes);
    ++header.counts[0];
  };
  put_section("chamber", std::as_bytes(std::span(library.chamber().name())));
  put_section("layers", std::as_bytes(library.chamber().layers()));
  put_section("templates", std::as_bytes(library.templates()));
  if (library.segmenting() == Segmenting::merged) put_section("merged-segments", {});
  if (library.network() != nullptr) put_section("network", encode_network(*library.network()));
  Bytes notes;
  for (const auto& [key, value] : library.provenance()) {
    put_text(notes, key);
    put_text(notes, value);
  }
  put_section("notes", notes);

  if (blob.size() + checksum_bytes > max_blob_bytes) throw Error("the library is past the limit of 4 MiB");
  header.size = blob.size() + checksum_bytes;
  std::memcpy(blob.data(), &header, sizeof header);
  const std::uint64_t checksum = hash(blob);
  append(blob, std::as_bytes(std::span(&checksum, 1)));
  return blob;
}

Library decode_library(ByteView blob) {
  Sections sections = checked_sections(blob);
  const auto required = [&](const std::string& name) {
    const auto section = sections.extract(name);
    if (!section) malformed(fmt::format("it has no section \"{}\"", name));
    return section.mapped();
  };
  Chamber chamber(std::string(as_text(required("chamber"))), array_of<Layer>(required("layers")));
  auto templates = array_of<Template>(required("templates"));
  Provenance provenance;
  for (ByteView notes = required("notes"); !notes.empty();) {
    const std::string key = take_text(notes);
    provenance[key] = take_text(notes);
  }
  const Segmenting segmenting =
      sections.erase("merged-segments") != 0 ? Segmenting::merged : Segmenting::by_window;
  Library library(std::move(chamber), std::move(templates), std::move(provenance), segmenting);
  if (const auto section = sections.extract("network"))
    library = library.with_network(network::decode_network(section.mapped(), library.chamber()));

  // An unknown section cannot be skipped: the results would differ from those that the library's author
  // measured.
  if (!sections.empty())
    throw Error("the library has a section \"{}\", which needs a newer release",
                printable(sections.begin()->first));
  return library;
}

}  // namespace mdctrig
