// CURVE key files, which hold one key a line (see docs/links.md). In memory a key is its 40 characters of
// Z85.
#pragma once

#include <string>
#include <vector>

namespace mdctrig::link {

struct KeyPair {
  std::string secret_key;
  std::string public_key;
};

/// On a bad file, these functions throw an Error that names the file and line, and never shows a secret key.
KeyPair read_secret_key(const std::string& path);
std::string read_public_key(const std::string& path);
std::vector<std::string> read_public_keys(const std::string& path);

/// Writes a new pair to `stem`.key, which only its owner can read, and `stem`.pub. Never replaces a key.
void generate_key_files(const std::string& stem);

}  // namespace mdctrig::link
