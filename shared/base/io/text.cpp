#include "mdctrig/io/text.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <iterator>

#include "mdctrig/io/error.hpp"

namespace mdctrig {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  FileKind kind;
  std::string_view verdict;
};

constexpr std::array<Signature, 8> signatures{{
    {"\x1f\x8b", FileKind::other, "is compressed; unpack it with gunzip"},
    {"\xfd\x37zXZ", FileKind::other, "is compressed; unpack it with unxz"},
    {"\x28\xb5\x2f\xfd", FileKind::other, "is compressed; unpack it with unzstd"},
    {"BZh91AY", FileKind::other, "is compressed; unpack it with bunzip2"},
    {"PK\x03\x04", FileKind::other, "is a workbook or a zip archive; save the table as CSV"},
    {"root\0"sv, FileKind::other, "is a ROOT file; `mdctrig-root` converts its hits"},
    {"MDCF", FileKind::events,
     "is an event file; `mdctrig info` describes it under a name that ends in .hits"},
    {"MDCL", FileKind::library, "is a library; `mdctrig library show` describes it"},
}};

/// systemd treats Unicode's noncharacters as invalid UTF-8.
bool is_noncharacter(char32_t c) { return (c >= 0xfdd0 && c <= 0xfdef) || (c & 0xfffe) == 0xfffe; }
bool is_control(char32_t c) { return c < ' ' || (c >= 0x7f && c < 0xa0); }

}  // namespace

void refuse_other_kind(std::string_view start, std::string_view path, FileKind expected) {
  // Our own signatures are letters, which could also start a text file. In our files a version number
  // follows, so they count only together with a zero byte.
  const bool binary = start.substr(0, 8).contains('\0');
  for (const Signature& known : signatures) {
    if (known.kind != expected && start.starts_with(known.start) && (binary || known.kind == FileKind::other))
      throw Error("{} {}", path, known.verdict);
  }
}

std::string_view as_utf8(std::string_view text, std::string_view path) {
  refuse_other_kind(text, path, FileKind::text);
  if (text.contains('\0'))
    throw Error("{} is not UTF-8 text; if it is UTF-16 or a workbook, save it again as UTF-8", path);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line(text.begin(), std::ranges::find_if(text, ends_line));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::string printable(std::string_view text) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  std::string line;
  for (auto next = text.begin(); next != text.end() && line.size() < 400;) {
    const auto start = next;
    char32_t c = Utf8::decode(next, text.end());
    if (!boost::locale::utf::is_valid_codepoint(c)) next = start + 1;
    if (!boost::locale::utf::is_valid_codepoint(c) || is_noncharacter(c)) c = U'\ufffd';
    Utf8::encode(is_control(c) ? ' ' : c, std::back_inserter(line));
  }
  return line;
}

}  // namespace mdctrig
