#include "mdctrig/event/event_file.hpp"
#include "mdctrig/filter/filter.hpp"
#include "mdctrig/io/text.hpp"
#include "mdctrig/library/library_file.hpp"
#include "mdctrig/library/redundancy.hpp"
#include "tests/support/frames.hpp"
#include "tests/support/scratch.hpp"

namespace mdctrig::testing {
namespace {

TEST(Library, SurvivesItsBlobAndItsCsv) {
  RandomCases random(0);
  const Library plain = random.library(random.chamber(), max_templates);
  const Library library(plain.chamber(), copy_of(plain.templates()), {{"seed", "0"}, {"", "\n"}});
  const Scratch scratch;
  save_library(library, scratch.path("a.tpl"));
  const Library loaded = load_library(scratch.path("a.tpl"));
  EXPECT_EQ(loaded.hash(), plain.hash());
  EXPECT_EQ(loaded.provenance(), library.provenance());
  EXPECT_EQ(read_template_csv(scratch.write("a.csv", template_csv(loaded.templates()))),
            copy_of(plain.templates()));
}

TEST(Library, NoCutOrChangedByteOfABlobGoesUnnoticed) {
  Bytes blob = encode_library({Chamber("small", {{0, 8, 100, 0, 0, -1, 1}}), {{1, 1}}});
  for (std::size_t at = 0; at < blob.size(); ++at) {
    EXPECT_TRUE(
        refuses(at < 4 ? "not a library" : "cut short", [&] { decode_library(std::span(blob).first(at)); }));
    blob[at] ^= std::byte{1};
    EXPECT_TRUE(refuses(at == 4 ? "format version 3" : "", [&] { decode_library(blob); }));
    blob[at] ^= std::byte{1};
  }
}

TEST(Library, MergedSegmentsAreStoredAndChangeTheHash) {
  const Library merged(stcf_chamber(), {{1, 1}}, {}, Segmenting::merged);
  const Library loaded = decode_library(encode_library(merged));
  EXPECT_EQ(loaded.segmenting(), Segmenting::merged);
  EXPECT_EQ(loaded.hash(), merged.hash());
  EXPECT_NE(loaded.hash(), Library(stcf_chamber(), {{1, 1}}).hash());
}

TEST(Library, ASectionOfALaterReleaseIsRefusedAndNotSkipped) {
  Bytes blob = encode_library({stcf_chamber(), {{1, 1}}, {}, Segmenting::merged});
  blob[as_text(blob).find("merged-segments")] = std::byte{'v'};
  blob.resize(blob.size() - sizeof(std::uint64_t));
  const std::uint64_t checksum = hash(blob);
  append(blob, std::as_bytes(std::span(&checksum, 1)));
  EXPECT_TRUE(
      refuses("section \"verged-segments\", which needs a newer release", [&] { decode_library(blob); }));
}

TEST(Library, TheShippedTemplatesAreThoseOfRelease1) {
  EXPECT_EQ(load_library("shipped-templates").hash(), 0x506484c84ef25068);
}

TEST(Library, Version1StillOpens) {
  const Library library = load_library(STORED_FILES "/version-1.tpl");
  EXPECT_EQ(copy_of(library.templates()), (std::vector<Template>{{0x101, 0xffffffffffff}, {0x3, 0x7, 0x5}}));
  EXPECT_EQ(library.chamber().grid_hash(), stcf_chamber().grid_hash());
  EXPECT_EQ(library.provenance().at("method"), "import");
  EXPECT_EQ(library.hash(), EventReader(STORED_FILES "/version-1.hits").next().value().header.decision);
}

TEST(Library, Version2StillOpensAndDecidesAsItDid) {
  const Library library = load_library(STORED_FILES "/version-2.tpl");
  EXPECT_EQ(library.hash(), 0x673ca1fb8de4100b);
  EXPECT_EQ(library.columns(), content::tdc);
  EXPECT_EQ(library.provenance().at("method"), "default");

  const Bytes input = read_file(STORED_FILES "/all-columns.hits", max_input_frame_bytes);
  const auto backend = reference_backend();
  Bytes output;
  Filter(*backend, library.chamber()).run(Rule(*backend, library), views_of(input), output);
  EXPECT_EQ(output, read_file(STORED_FILES "/all-columns-kept.hits", max_input_frame_bytes));
}

TEST(Library, KnowsTheLayersThatItCannotKeep) {
  const Library library(stcf_chamber(),
                        {{1, rows_mask(5)}, {1, cell_bit(5, 0), 0xfd}, {cell_bit(6, 0), ~Mask{0}}});
  EXPECT_EQ(library.blind_layers(), std::vector{11});
  EXPECT_TRUE(refuses("layers 11 of STCF", [&] { library.refuse_blind_layers(); }));
}

TEST(Library, RefusesBadTemplates) {
  const auto read = [](std::string_view rows) {
    read_template_csv(Scratch().write("a.csv", fmt::format("trigger,recovery\n{}", rows)));
  };
  EXPECT_TRUE(refuses("no templates", [&] { read(""); }));
  EXPECT_TRUE(refuses("would fire everywhere", [&] { read("0x0,0x1\n"); }));
  EXPECT_TRUE(refuses("decimal or hexadecimal", [&] { read("257,0x1\n"); }));
  EXPECT_TRUE(refuses("at most 64 bits", [&] { read("0x1,0x10000000000000000\n"); }));
  EXPECT_TRUE(refuses("not 4097", [] { Library(stcf_chamber(), std::vector(4097, Template{1, 1})); }));
}

TEST(Library, DropsOnlyTemplatesThatAnotherCovers) {
  const std::vector<Template> all{
      {0b11, 0b011}, {0b01, 0b111, 0b1}, {0b10, 0b011}, {0b10, 0b011}, {0b11, 0b111}};
  EXPECT_EQ(without_redundant(all), (std::vector{all[1], all[2], all[4]}));
}

}  // namespace
}  // namespace mdctrig::testing
