// An open recording, and the index of its keyframes, meshes and assets.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "carom/v1/scene.pb.h"
#include "clients/cpp/recording/block.h"

namespace carom::recording {

// A keyframe, and the frames up to the next.
struct Chapter {
  std::uint64_t position = 0;
  std::uint64_t offset = 0;
  bool cut = false;  // The keyframe does not continue from the tick before, as after a reset.
};

struct Block {
  BlockHeader header;
  std::uint64_t offset = 0;

  [[nodiscard]] std::uint64_t end() const { return offset + kBlockHeaderBytes + header.stored_bytes; }
};

// A position counts ticks along the recording, from 0 at its first frame, and never goes back.
//
// Opening reads every block's header and the first keyframe's first block, so damage elsewhere shows only
// when that part is read. Every failure is a files::FileError. Safe on any number of threads.
class Recording {
 public:
  explicit Recording(const std::filesystem::path& path);

  [[nodiscard]] const std::string& session() const { return session_; }
  [[nodiscard]] double tick_rate() const { return tick_rate_; }
  // The position of the last frame.
  [[nodiscard]] std::uint64_t length() const { return length_; }
  [[nodiscard]] double seconds() const { return static_cast<double>(length_) / tick_rate_; }
  // False if the file was cut off, or was still being written when it was opened.
  [[nodiscard]] bool finished() const { return finished_; }

  // The position at this time. One that misses a whole tick only by rounding is that tick.
  [[nodiscard]] double PositionAt(double seconds) const;

  [[nodiscard]] const std::vector<Chapter>& chapters() const { return chapters_; }
  // The index of the last chapter that starts at or before the position, or else 0.
  [[nodiscard]] std::size_t ChapterAt(double position) const;

  // ReadMesh and ReadAsset check what they read against its hash. Empty if the recording lacks it.
  [[nodiscard]] std::optional<v1::Mesh> ReadMesh(const std::string& hash) const;
  [[nodiscard]] std::optional<std::string> ReadAsset(const std::string& hash) const;

  // The block at that offset. Empty at or past the end of the last whole frame.
  [[nodiscard]] std::optional<Block> BlockAt(std::uint64_t offset) const;
  [[nodiscard]] std::string ReadContent(const Block& block) const;
  [[noreturn]] void ThrowDamaged(std::uint64_t offset, std::string_view problem) const;

 private:
  struct Descriptor {
    explicit Descriptor(int opened) : number(opened) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    int number;
  };

  [[nodiscard]] std::uint64_t CheckStart() const;
  void Scan(std::uint64_t size);
  void Index(const Block& first, const Block& last);
  void ReadFirstInfo();
  template <typename Chunk, typename Whole>
  [[nodiscard]] std::optional<Whole> ReadChunks(const std::string& hash, const std::string& what) const;
  [[nodiscard]] Block ParseBlock(std::string_view header, std::uint64_t offset) const;
  [[nodiscard]] bool IsBlankFrom(std::uint64_t offset) const;
  // Returns fewer bytes at the end of the file.
  [[nodiscard]] std::string Read(std::uint64_t offset, std::size_t bytes) const;
  [[noreturn]] void Fail(const std::string& problem) const;

  std::filesystem::path path_;
  Descriptor file_;
  std::vector<Chapter> chapters_;
  std::map<std::uint64_t, std::uint64_t> meshes_;  // Offsets, by MeshKey.
  std::uint64_t end_ = 0;
  std::uint64_t length_ = 0;
  bool finished_ = false;
  std::string session_;
  double tick_rate_ = 0;
};

// Whether it is a regular file that starts as a recording or a snapshot does.
[[nodiscard]] bool IsCaromFile(const std::filesystem::path& path);

}  // namespace carom::recording
