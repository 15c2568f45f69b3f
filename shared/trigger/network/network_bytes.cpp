// Serialises a network. Its parts are stored as they are in memory, and their sizes follow from the chamber.
#include <cstring>
#include <type_traits>

#include "mdctrig/io/error.hpp"
#include "mdctrig/network/network.hpp"

namespace mdctrig::network {
namespace {

static_assert(sizeof(SuperlayerPart) == 1124 && sizeof(Measurement) == 324);

struct Header {
  std::uint16_t design = 1;  ///< Identifies the network's dimensions and arithmetic.
  std::uint8_t has_tdc = 0;
  std::uint8_t has_adc = 0;
};

template <class T>
std::span<T> one(T& value) {
  static_assert(std::has_unique_object_representations_v<T>, "padding would reach the library's hash");
  return {&value, 1};
}

/// Calls `visit` with a span over each part, in the order of the bytes.
template <class AnyNetwork, class Visit>
void for_each_part(AnyNetwork& network, Visit visit) {
  visit(one(network.threshold));
  visit(std::span(network.columns));
  visit(std::span(network.layers));
  if (network.tdc) visit(one(*network.tdc));
  if (network.adc) visit(one(*network.adc));
  visit(std::span(network.superlayers));
  visit(one(network.hidden_weights));
  visit(one(network.score_weights));
}

}  // namespace

Bytes encode_network(const Network& network) {
  Bytes bytes;
  const auto write = [&](auto part) { append(bytes, std::as_bytes(part)); };
  const Header header{.has_tdc = network.tdc.has_value(), .has_adc = network.adc.has_value()};
  write(one(header));
  for_each_part(network, write);
  return bytes;
}

Network decode_network(ByteView bytes, const Chamber& chamber) {
  const auto read = [&](auto part) {
    if (part.size_bytes() > bytes.size()) throw Error("the network is too short for {}", chamber.describe());
    std::memcpy(part.data(), bytes.data(), part.size_bytes());
    bytes = bytes.subspan(part.size_bytes());
  };
  Header header;
  read(one(header));
  if (header.design != Header().design)
    throw Error("the network is of design {}, but this release runs design {}", header.design,
                Header().design);
  if (header.has_tdc > 1 || header.has_adc > 1) throw Error("the network's header is malformed");

  Network network(chamber);
  if (header.has_tdc) network.tdc.emplace();
  if (header.has_adc) network.adc.emplace();
  for_each_part(network, read);
  if (!bytes.empty()) throw Error("the network is too long for {}", chamber.describe());
  network.validate(chamber);
  return network;
}

}  // namespace mdctrig::network
