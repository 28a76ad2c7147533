#include "clients/cpp/recording/block.h"

#include <fmt/format.h>
#include <xxhash.h>
#include <zstd.h>

#include <boost/endian/conversion.hpp>
#include <cstring>

#include "clients/cpp/files/file_error.h"

namespace carom::recording {
namespace {

using files::BadValue;

// The first byte and the line ending show a file that was handled as text.
constexpr std::string_view kMagic =
    "\x89"
    "CAROM RECORDING\r\n";
constexpr std::string_view kSnapshotMagic =
    "\x89"
    "CAROM SNAPSHOT";
static_assert(kFileHeaderBytes == kMagic.size() + sizeof kVersion);

template <typename Number>
void Append(Number number, std::string& bytes) {
  boost::endian::native_to_little_inplace(number);
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <typename Number>
Number Take(std::string_view& bytes) {
  if (bytes.size() < sizeof(Number)) throw BadValue("a number is cut off");
  Number number = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&number), sizeof number));
  return boost::endian::little_to_native(number);
}

// Seeding with the offset detects a block that is intact but in the wrong place.
std::uint32_t HeaderChecksum(std::string_view header, std::uint64_t offset) {
  const std::string_view covered = header.substr(0, kBlockHeaderBytes - sizeof(std::uint32_t));
  return static_cast<std::uint32_t>(XXH3_64bits_withSeed(covered.data(), covered.size(), offset));
}

std::string Compress(std::string_view content) {
  std::string stored(ZSTD_compressBound(content.size()), '\0');
  const std::size_t size =
      ZSTD_compress(stored.data(), stored.size(), content.data(), content.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  stored.resize(size);
  if (content.size() > kMaxExpansion * size) {
    const auto padding = static_cast<std::uint32_t>(content.size() / kMaxExpansion - size);
    Append<std::uint32_t>(ZSTD_MAGIC_SKIPPABLE_START, stored);
    Append(padding, stored);
    stored.append(padding, '\0');
  }
  return stored;
}

}  // namespace

std::string FileHeader() {
  std::string bytes(kMagic);
  Append(kVersion, bytes);
  return bytes;
}

bool StartsLikeCaromFile(std::string_view start) {
  return start.starts_with(kMagic) || start.starts_with(kSnapshotMagic);
}

std::uint64_t MeshKey(std::string_view hash) { return XXH3_64bits(hash.data(), hash.size()); }

std::string PackBlock(BlockHeader header, std::string_view content, std::uint64_t offset) {
  const std::string stored = Compress(content);
  std::string bytes;
  Append(static_cast<std::uint8_t>(header.kind), bytes);
  Append(static_cast<std::uint8_t>(header.more), bytes);
  Append(header.position, bytes);
  Append(static_cast<std::uint32_t>(stored.size()), bytes);
  Append(static_cast<std::uint32_t>(content.size()), bytes);
  Append<std::uint64_t>(XXH3_64bits(stored.data(), stored.size()), bytes);
  Append(HeaderChecksum(bytes, offset), bytes);
  return bytes + stored;
}

void AppendMessage(std::string_view message, std::string& content) {
  Append(static_cast<std::uint32_t>(message.size()), content);
  content += message;
}

void CheckFileHeader(std::string_view start) {
  if (start.empty()) throw BadValue("is empty, and so not a recording");
  if (start.starts_with(kSnapshotMagic))
    throw BadValue("is a snapshot, not a recording: \"carom restore\" starts a session from it");
  if (!start.starts_with(kMagic.substr(0, start.size()))) throw BadValue("is not a Carom recording");
  if (start.size() < kFileHeaderBytes) throw BadValue("is cut off before its first frame");
  start.remove_prefix(kMagic.size());
  const auto version = Take<std::uint32_t>(start);
  if (version == 0) throw BadValue("is damaged: there is no format version 0");
  if (version > kVersion) {
    throw BadValue(fmt::format("has format version {}, and needs a newer Carom: this one reads up to {}",
                               version, kVersion));
  }
}

BlockHeader ParseBlockHeader(std::string_view bytes, std::uint64_t offset) {
  std::string_view rest = bytes;
  const BlockHeader header{.kind = static_cast<BlockKind>(Take<std::uint8_t>(rest)),
                           .more = Take<std::uint8_t>(rest) != 0,
                           .position = Take<std::uint64_t>(rest),
                           .stored_bytes = Take<std::uint32_t>(rest),
                           .content_bytes = Take<std::uint32_t>(rest),
                           .checksum = Take<std::uint64_t>(rest)};
  const auto checksum = Take<std::uint32_t>(rest);
  if (checksum != HeaderChecksum(bytes, offset)) throw BadValue("a block's header fails its checksum");
  if (header.kind < BlockKind::kKeyframe || header.kind > BlockKind::kEnd)
    throw BadValue("a block is of no known kind");
  if (header.content_bytes > kMaxContentBytes || header.stored_bytes > ZSTD_compressBound(kMaxContentBytes))
    throw BadValue(fmt::format("a block is larger than the limit of {} MiB", kMaxContentBytes >> 20));
  if (header.content_bytes > kMaxExpansion * header.stored_bytes)
    throw BadValue(fmt::format("a block expands by more than the limit of {} times", kMaxExpansion));
  return header;
}

std::string UnpackBlock(const BlockHeader& header, std::string_view stored) {
  if (XXH3_64bits(stored.data(), stored.size()) != header.checksum)
    throw BadValue("a block fails its checksum");
  std::string content(header.content_bytes, '\0');
  if (ZSTD_decompress(content.data(), content.size(), stored.data(), stored.size()) != content.size())
    throw BadValue("a block does not expand to the size that it states");
  return content;
}

std::string_view TakeMessage(std::string_view& content) {
  const auto size = Take<std::uint32_t>(content);
  if (size > kMaxMessageBytes)
    throw BadValue(fmt::format("a message is larger than the limit of {} MiB", kMaxMessageBytes >> 20));
  if (size > content.size()) throw BadValue("a message runs past its block");
  const std::string_view message = content.substr(0, size);
  content.remove_prefix(size);
  return message;
}

}  // namespace carom::recording
