#include "mdctrig/link/keys.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zmq.h>

#include <array>
#include <cstring>
#include <sstream>

#include "mdctrig/io/error.hpp"
#include "mdctrig/io/file.hpp"
#include "mdctrig/io/text.hpp"

namespace mdctrig::link {
namespace {

constexpr std::size_t key_length = 40;
using KeyText = std::array<char, key_length + 1>;

std::vector<std::string> read_keys(const std::string& path, std::string_view wanted) {
  const Bytes bytes = read_file(path, 1 << 20);
  std::string_view text = as_utf8(as_text(bytes), path);
  std::vector<std::string> keys;
  for (int number = 1; !text.empty(); ++number) {
    std::string kind;
    std::string key;
    std::istringstream(std::string(take_line(text))) >> kind >> key;
    if (kind.empty() || kind.starts_with('#')) continue;
    std::array<std::uint8_t, 32> decoded{};
    if (kind != wanted || key.size() != key_length ||
        zmq_z85_decode(decoded.data(), key.c_str()) == nullptr) {
      throw Error("{}, line {}: expected '{}' and a key, as in the {} file that mdctrig keygen writes", path,
                  number, wanted, wanted == "secret" ? ".key" : ".pub");
    }
    keys.push_back(key);
  }
  if (keys.empty()) throw Error("{}: holds no key", path);
  return keys;
}

std::string read_only_key(const std::string& path, std::string_view wanted) {
  const std::vector<std::string> keys = read_keys(path, wanted);
  if (keys.size() > 1) throw Error("{}: holds {} keys, where one is needed", path, keys.size());
  return keys.front();
}

}  // namespace

KeyPair read_secret_key(const std::string& path) {
  const std::string secret_key = read_only_key(path, "secret");
  KeyText public_key{};
  if (zmq_curve_public(public_key.data(), secret_key.c_str()) != 0) {
    throw Error("{}: {}", path, zmq_strerror(zmq_errno()));
  }
  return {secret_key, public_key.data()};
}

std::string read_public_key(const std::string& path) { return read_only_key(path, "public"); }
std::vector<std::string> read_public_keys(const std::string& path) { return read_keys(path, "public"); }

void generate_key_files(const std::string& stem) {
  const std::string secret_path = stem + ".key";
  const std::string public_path = stem + ".pub";
  for (const std::string& path : {secret_path, public_path}) {
    if (access(path.c_str(), F_OK) == 0) throw Error("{}: exists already, and a key is never replaced", path);
  }
  KeyText public_key{};
  KeyText secret_key{};
  if (zmq_curve_keypair(public_key.data(), secret_key.data()) != 0) {
    throw Error("cannot make a key: {}", zmq_strerror(zmq_errno()));
  }
  // Narrowing the mode afterwards would leave a moment in which another user could open the file.
  const int descriptor = open(secret_path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) throw Error("cannot create {}: {}", secret_path, std::strerror(errno));
  close(descriptor);
  try {
    File secret_file(secret_path, "we");
    secret_file.write(fmt::format("secret {}\n", secret_key.data()));
    secret_file.sync();
    AtomicFile public_file(public_path);
    public_file.write(
        fmt::format("public {} {}\n", public_key.data(), printable(stem.substr(stem.rfind('/') + 1))));
    public_file.sync();
    public_file.commit();
  } catch (...) {
    unlink(secret_path.c_str());  // A secret key left behind would make the next attempt fail.
    throw;
  }
}

}  // namespace mdctrig::link
