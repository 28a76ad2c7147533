#include "proto/mesh_hash.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <bit>
#include <boost/algorithm/hex.hpp>
#include <iterator>
#include <memory>
#include <stdexcept>

namespace carom {

static_assert(std::endian::native == std::endian::little, "the hash is defined on little-endian bytes");

std::string MeshHash(std::span<const double> vertices, std::span<const std::uint32_t> triangles) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const std::uint64_t vertex_count = vertices.size() / 3;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (!context || EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) != 1 ||
      EVP_DigestUpdate(context.get(), &vertex_count, sizeof vertex_count) != 1 ||
      EVP_DigestUpdate(context.get(), vertices.data(), vertices.size_bytes()) != 1 ||
      EVP_DigestUpdate(context.get(), triangles.data(), triangles.size_bytes()) != 1 ||
      EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL could not compute a SHA-256 digest");
  }
  std::string text;
  boost::algorithm::hex_lower(digest, std::back_inserter(text));
  return text;
}

}  // namespace carom
