// The shipped libraries are part of each program, so that none has to find them.
// tools/make-default-library trains the first two.
#include "mdctrig/library/library_file.hpp"

namespace mdctrig {
namespace {

constexpr unsigned char shipped_from_wires[]{
#embed "shipped/stcf.tpl"
};
constexpr unsigned char shipped_timed[]{
#embed "shipped/stcf-timed.tpl"
};
constexpr unsigned char shipped_templates[]{
#embed "shipped/stcf-templates.tpl"
};

}  // namespace

std::optional<ByteView> shipped_blob(std::string_view name) {
  if (name == "shipped") return std::as_bytes(std::span(shipped_from_wires));
  if (name == "shipped-timed") return std::as_bytes(std::span(shipped_timed));
  if (name == "shipped-templates") return std::as_bytes(std::span(shipped_templates));
  return std::nullopt;
}

}  // namespace mdctrig
