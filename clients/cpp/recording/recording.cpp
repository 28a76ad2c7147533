#include "clients/cpp/recording/recording.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <system_error>

#include "carom/v1/streams.pb.h"
#include "clients/cpp/error.h"
#include "clients/cpp/files/file_error.h"
#include "clients/cpp/replica/mesh_chunks.h"
#include "proto/limits.h"

namespace carom::recording {
namespace {

// Wider than a server allows.
constexpr double kMinTickRate = 1e-3;
constexpr double kMaxTickRate = 1e6;
// Seconds. Covers a time that was written with six decimals, as an export's are.
constexpr double kTimeRounding = 1e-6;

std::string CannotRead() { return "cannot be read: " + std::generic_category().message(errno); }

bool IsBlank(std::string_view bytes) { return bytes.find_first_not_of('\0') == std::string_view::npos; }

void Parse(std::string_view bytes, google::protobuf::MessageLite& message) {
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    throw files::BadValue("a message cannot be parsed");
}

}  // namespace

Recording::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

// Without O_NONBLOCK, a pipe would be waited for instead of refused.
Recording::Recording(const std::filesystem::path& path)
    : path_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  Scan(CheckStart());
  if (chapters_.empty()) Fail("is cut off before its first frame");
  ReadFirstInfo();
}

// Returns the size of the file.
std::uint64_t Recording::CheckStart() const {
  struct stat status {};
  if (file_.number < 0 || fstat(file_.number, &status) != 0) Fail(CannotRead());
  if (S_ISDIR(status.st_mode)) Fail("is a folder, not a recording");
  if (!S_ISREG(status.st_mode)) Fail("is a pipe or a device, and a recording is read only from a file");
  try {
    CheckFileHeader(Read(0, kFileHeaderBytes));
  } catch (const files::BadValue& problem) {
    Fail(problem.what());
  }
  return status.st_size;
}

void Recording::Scan(std::uint64_t size) {
  std::optional<Block> first;  // The first block of the frame or mesh that is not yet whole.
  for (std::uint64_t offset = kFileHeaderBytes; offset < size;) {
    if (finished_) ThrowDamaged(offset, "there is more after its end");
    const std::string header = Read(offset, kBlockHeaderBytes);
    // After a power cut, a file may have zeros in place of what was last written.
    if (header.size() < kBlockHeaderBytes || (IsBlank(header) && IsBlankFrom(offset))) return;
    const Block block = ParseBlock(header, offset);
    if (block.end() > size) return;
    if (!first) first = block;
    if (block.header.kind != first->header.kind || block.header.position != first->header.position)
      ThrowDamaged(offset, "a block does not carry on from the one before");
    if (!block.header.more) Index(*std::exchange(first, std::nullopt), block);
    offset = block.end();
  }
}

void Recording::Index(const Block& first, const Block& last) {
  const BlockKind kind = first.header.kind;
  const std::uint64_t position = first.header.position;
  end_ = last.end();
  if (kind == BlockKind::kMesh) {
    meshes_.emplace(position, first.offset);
    return;
  }
  if (chapters_.empty() && (kind != BlockKind::kKeyframe || position != 0))
    ThrowDamaged(first.offset, "it does not start with a keyframe");
  const std::uint64_t furthest = kind == BlockKind::kFrames     ? kMaxPosition
                                 : kind == BlockKind::kKeyframe ? length_ + 1
                                                                : length_;
  if (position < length_ || position > furthest) ThrowDamaged(first.offset, "a block is out of order");
  if (kind == BlockKind::kKeyframe || kind == BlockKind::kRestatement)
    chapters_.push_back({position, first.offset, position > length_});
  length_ = position;
  finished_ = kind == BlockKind::kEnd;
}

void Recording::ReadFirstInfo() {
  const Block block = BlockAt(chapters_.front().offset).value();
  const std::string content = ReadContent(block);
  std::string_view rest = content;
  v1::Frame message;
  try {
    Parse(TakeMessage(rest), message);
  } catch (const files::BadValue& problem) {
    ThrowDamaged(block.offset, problem.what());
  }
  session_ = message.info().name();
  tick_rate_ = message.info().tick_rate();
  if (!(tick_rate_ >= kMinTickRate && tick_rate_ <= kMaxTickRate))
    ThrowDamaged(block.offset, "its tick rate is out of range");
}

double Recording::PositionAt(double seconds) const {
  const double position = seconds * tick_rate_;
  const double tick = std::round(position);
  return std::abs(position - tick) <= kTimeRounding * tick_rate_ ? tick : position;
}

std::size_t Recording::ChapterAt(double position) const {
  const auto after = std::partition_point(chapters_.begin() + 1, chapters_.end(), [&](const Chapter& each) {
    return static_cast<double>(each.position) <= position;
  });
  return after - chapters_.begin() - 1;
}

template <typename Chunk, typename Whole>
std::optional<Whole> Recording::ReadChunks(const std::string& hash, const std::string& what) const {
  const auto found = meshes_.find(MeshKey(hash));
  if (found == meshes_.end()) return std::nullopt;
  Whole whole;
  Chunk chunk;
  try {
    for (auto block = BlockAt(found->second); block; block = BlockAt(block->end())) {
      const std::string content = ReadContent(*block);
      for (std::string_view rest = content; !rest.empty();) {
        Parse(TakeMessage(rest), chunk);
        client::AppendChunk(chunk, whole);
      }
      if (!block->header.more) break;
    }
    client::CheckDownload(whole, hash);
  } catch (const files::BadValue& problem) {
    ThrowDamaged(found->second, problem.what());
  } catch (const client::Error&) {
    ThrowDamaged(found->second, what + " is larger than the limit, or is not the one that its hash names");
  }
  return whole;
}

std::optional<v1::Mesh> Recording::ReadMesh(const std::string& hash) const {
  return ReadChunks<v1::MeshChunk, v1::Mesh>(hash, "a mesh");
}

std::optional<std::string> Recording::ReadAsset(const std::string& hash) const {
  return ReadChunks<v1::AssetChunk, std::string>(hash, "an asset");
}

std::optional<Block> Recording::BlockAt(std::uint64_t offset) const {
  if (offset >= end_) return std::nullopt;
  return ParseBlock(Read(offset, kBlockHeaderBytes), offset);
}

Block Recording::ParseBlock(std::string_view header, std::uint64_t offset) const {
  try {
    return {ParseBlockHeader(header, offset), offset};
  } catch (const files::BadValue& problem) {
    ThrowDamaged(offset, problem.what());
  }
}

std::string Recording::ReadContent(const Block& block) const {
  try {
    return UnpackBlock(block.header, Read(block.offset + kBlockHeaderBytes, block.header.stored_bytes));
  } catch (const files::BadValue& problem) {
    ThrowDamaged(block.offset, problem.what());
  }
}

bool Recording::IsBlankFrom(std::uint64_t offset) const {
  for (;; offset += kChunkBytes) {
    const std::string bytes = Read(offset, kChunkBytes);
    if (!IsBlank(bytes)) return false;
    if (bytes.size() < kChunkBytes) return true;
  }
}

std::string Recording::Read(std::uint64_t offset, std::size_t bytes) const {
  std::string buffer(bytes, '\0');
  std::size_t done = 0;
  while (done < bytes) {
    const ssize_t count = pread(file_.number, &buffer[done], bytes - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) Fail(CannotRead());
    if (count > 0) done += count;
  }
  buffer.resize(done);
  return buffer;
}

void Recording::ThrowDamaged(std::uint64_t offset, std::string_view problem) const {
  Fail(fmt::format("is damaged after its first {} bytes: {}", offset, problem));
}

void Recording::Fail(const std::string& problem) const { throw files::FileError(path_, 0, problem); }

bool IsCaromFile(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(kFileHeaderBytes, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return StartsLikeCaromFile(start);
}

}  // namespace carom::recording
