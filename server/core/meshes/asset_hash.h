// The name under which clients and the server know an asset, and the limit on its size.
#pragma once

#include <openssl/sha.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

namespace carom {

inline constexpr std::size_t kMaxAssetBytes = std::size_t{16} << 20;

// Goes before an asset's bytes, in its hash and in a store. No mesh begins so in either.
inline constexpr std::string_view kAssetPrefix = "\xff\xff\xff\xff\xff\xff\xff\xff";

// Returns AssetInfo.hash, as assets.proto defines it.
[[nodiscard]] inline std::string AssetHash(std::string_view data) {
  const std::string bytes = std::string(kAssetPrefix).append(data);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  std::string text;
  boost::algorithm::hex_lower(digest, std::back_inserter(text));
  return text;
}

}  // namespace carom
