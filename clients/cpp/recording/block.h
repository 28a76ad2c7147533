// The bytes of a recording: its start, and the blocks that follow. See docs/reference/recordings.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace carom::recording {

inline constexpr std::uint32_t kVersion = 1;
inline constexpr std::size_t kFileHeaderBytes = 22;
inline constexpr std::size_t kBlockHeaderBytes = 30;

// Above a setting and the motions of all its colliders, which is the largest that a server sends.
inline constexpr std::size_t kMaxMessageBytes = std::size_t{8} << 20;
inline constexpr std::size_t kMaxContentBytes = std::size_t{16} << 20;
// A block's content is at most this many times its stored size, so a small file cannot ask for much work.
inline constexpr std::size_t kMaxExpansion = 64;
// Every position up to this is exact in a double.
inline constexpr std::uint64_t kMaxPosition = std::uint64_t{1} << 52;

enum class BlockKind : std::uint8_t {
  kKeyframe = 1,  // A keyframe that the server sent.
  kRestatement,   // A keyframe that repeats what the frames before it add up to.
  kFrames,
  kMesh,  // A mesh or an asset: what names its hash says which.
  kEnd,
};

struct BlockHeader {
  BlockKind kind = BlockKind::kEnd;
  bool more = false;  // Its frame or mesh goes on in the next block.
  // The position of the block's last frame, in ticks since the recording began; for a mesh, its MeshKey.
  std::uint64_t position = 0;
  std::uint32_t stored_bytes = 0;
  std::uint32_t content_bytes = 0;
  std::uint64_t checksum = 0;
};

[[nodiscard]] std::string FileHeader();
// Whether these first bytes of a file are those of a recording or a snapshot.
[[nodiscard]] bool StartsLikeCaromFile(std::string_view start);
[[nodiscard]] std::uint64_t MeshKey(std::string_view hash);

// A whole block, to be written at `offset`. The header's sizes and checksum are filled in here.
[[nodiscard]] std::string PackBlock(BlockHeader header, std::string_view content, std::uint64_t offset);
// Content is a row of messages, each after its length.
void AppendMessage(std::string_view message, std::string& content);

// The functions below throw files::BadValue.

// `start` is the file's first kFileHeaderBytes, or all of a shorter file.
void CheckFileHeader(std::string_view start);
[[nodiscard]] BlockHeader ParseBlockHeader(std::string_view bytes, std::uint64_t offset);
[[nodiscard]] std::string UnpackBlock(const BlockHeader& header, std::string_view stored);
// Removes the first message from `content`.
[[nodiscard]] std::string_view TakeMessage(std::string_view& content);

}  // namespace carom::recording
