// Files that are cut off, damaged, foreign or made to exhaust a reader.
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <boost/endian/conversion.hpp>

#include "clients/cpp/files/file_error.h"
#include "tests/recording/random_stream.h"
#include "tests/support/temp_folder.h"

namespace carom::test {
namespace {

using recording::BlockKind;
using recording::Playback;
using recording::Recording;
using testing::HasSubstr;

class DamageTest : public testing::Test {
 protected:
  DamageTest() {
    RandomStream stream(4, 4);
    for (int i = 1; i <= 24; ++i) {
      if (i == 13) stream.Cut(2, 0);
      tape.Add(stream.Next());
      if (i % 4 != 0) continue;
      tape.writer.Flush();
      flushed[tape.bytes.size()] = tape.writer.totals().ticks;
    }
    unfinished = tape.bytes;
    tape.writer.Finish();
  }

  // Empty if it plays to its end.
  static std::string RefusalOf(const std::filesystem::path& file) {
    try {
      const Recording recording(file);
      Playback playback(recording);
      for (playback.Seek(0); playback.next_frame();) playback.Seek(*playback.next_frame());
      return "";
    } catch (const files::FileError& error) {
      return error.what();
    }
  }

  // Some file systems wait for the disk when a file is overwritten.
  std::string Save(std::string_view bytes) const {
    std::filesystem::remove(folder.path() / "a.carec");
    return folder.Write("a.carec", bytes);
  }

  std::string Refusal(std::string_view bytes) const { return RefusalOf(Save(bytes)); }

  // The recording with one more block, whose checksums are right whatever it says.
  std::string With(BlockKind kind, std::uint64_t ticks_on, std::string_view content,
                   std::optional<std::uint32_t> stated_bytes = std::nullopt) const {
    std::string block = recording::PackBlock(
        {.kind = kind, .position = tape.writer.totals().ticks + ticks_on}, content, unfinished.size());
    auto* const header = reinterpret_cast<unsigned char*>(block.data());
    if (stated_bytes) boost::endian::store_little_u32(header + 14, *stated_bytes);
    boost::endian::store_little_u32(header + 26, XXH3_64bits_withSeed(header, 26, unfinished.size()));
    return unfinished + block;
  }

  v1::Frame NextFrame() const {
    v1::Frame frame;
    frame.set_epoch(2);
    frame.set_tick(tape.writer.info().tick() + 1);
    return frame;
  }

  static std::string ContentOf(const v1::Frame& frame) {
    std::string content;
    recording::AppendMessage(frame.SerializeAsString(), content);
    return content;
  }

  TempFolder folder;
  Tape tape;
  std::string unfinished;
  std::map<std::size_t, std::uint64_t> flushed;  // Positions, by the size of the file then.
};

TEST_F(DamageTest, AFileCutAtAnyByteKeepsEveryWholeBlock) {
  const std::size_t first_frame = Recording(Save(tape.bytes)).BlockAt(22)->end();
  for (std::size_t size = 1; size < tape.bytes.size(); ++size) {
    SCOPED_TRACE(size);
    const std::string file = Save(tape.bytes.substr(0, size));
    if (size < first_frame) {
      ASSERT_THAT(RefusalOf(file), HasSubstr("is cut off before its first frame"));
      continue;
    }
    ASSERT_EQ(RefusalOf(file), "");
    const Recording recording(file);
    ASSERT_FALSE(recording.finished());
    if (const auto after = flushed.upper_bound(size); after != flushed.begin()) {
      ASSERT_GE(recording.length(), std::prev(after)->second);
    }
    // Its last tick may have had further frames.
    const auto last = tape.seen.find(recording.length());
    ASSERT_NE(last, tape.seen.end());
    if (last == tape.seen.begin()) continue;
    Playback playback(recording);
    ASSERT_EQ(Difference(InstantAt(playback, std::prev(last)->first), std::prev(last)->second), "");
  }
}

TEST_F(DamageTest, AChangeToAnyByteThatIsReadIsNoticed) {
  ASSERT_EQ(Refusal(tape.bytes), "");
  // The last block has no content to read.
  for (std::size_t i = 0; i < unfinished.size() + recording::kBlockHeaderBytes; ++i) {
    std::string bytes = tape.bytes;
    bytes[i] = static_cast<char>(bytes[i] ^ (1 << i % 8));
    ASSERT_THAT(Refusal(bytes), HasSubstr(i < recording::kFileHeaderBytes ? "a.carec: " : "is damaged")) << i;
  }
}

TEST_F(DamageTest, OtherChaptersPlayPastDamagedContent) {
  std::string bytes = tape.bytes;
  bytes[flushed.begin()->first - 1] ^= 1;
  const Recording recording(Save(bytes));
  Playback playback(recording);
  EXPECT_THROW(playback.Seek(flushed.begin()->second), files::FileError);
  EXPECT_EQ(Difference(InstantAt(playback, recording.length()), tape.seen.rbegin()->second), "");
}

TEST_F(DamageTest, ZerosAtTheEndAreACutAndElsewhereDamage) {
  EXPECT_EQ(Refusal(unfinished + std::string(5000, '\0')), "");
  EXPECT_THAT(Refusal(unfinished + std::string(5000, '\0') + "x"),
              HasSubstr("is damaged after its first " + std::to_string(unfinished.size()) + " bytes"));
}

TEST_F(DamageTest, MissingBlocksAndJoinedFilesAreNoticed) {
  const std::size_t from = flushed.begin()->first;
  const std::size_t to = std::next(flushed.begin())->first;
  EXPECT_THAT(Refusal(tape.bytes.substr(0, from) + tape.bytes.substr(to)), HasSubstr("is damaged"));
  EXPECT_THAT(Refusal(tape.bytes + tape.bytes), HasSubstr("there is more after its end"));
}

TEST_F(DamageTest, SaysWhatElseAFileIs) {
  EXPECT_THAT(Refusal(""), HasSubstr("is empty"));
  EXPECT_THAT(Refusal("gravity: [0, -9.81, 0]\n"), HasSubstr("is not a Carom recording"));
  EXPECT_THAT(RefusalOf(CAROM_SAMPLES "/../../session/samples/version1.carom"), HasSubstr("is a snapshot"));
  EXPECT_THAT(Refusal(std::string(tape.bytes).replace(18, 1, "\x02")),
              HasSubstr("has format version 2, and needs a newer Carom"));
  EXPECT_THAT(RefusalOf(folder.path()), HasSubstr("is a folder"));
  EXPECT_THAT(RefusalOf(folder.path() / "none"), HasSubstr("No such file"));
  ASSERT_EQ(mkfifo((folder.path() / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(RefusalOf(folder.path() / "pipe"), HasSubstr("is a pipe"));
}

TEST_F(DamageTest, RefusesWhatWouldExpandBeyondTheLimits) {
  const std::string zeros(1 << 20, '\0');
  EXPECT_THAT(Refusal(With(BlockKind::kFrames, 1, zeros, 0xFFFFFFFF)), HasSubstr("limit of 16 MiB"));
  EXPECT_THAT(Refusal(With(BlockKind::kFrames, 1, zeros, 16 << 20)), HasSubstr("limit of 64 times"));
  EXPECT_THAT(Refusal(With(BlockKind::kFrames, 1, zeros, 100)), HasSubstr("does not expand to the size"));
  EXPECT_THAT(Refusal(With(BlockKind::kFrames, 1, "\xFF\xFF\xFF\x7F")), HasSubstr("limit of 8 MiB"));
  v1::Frame frame = NextFrame();
  for (int i = 0; i <= 100'000; ++i) frame.add_events();
  EXPECT_THAT(Refusal(With(BlockKind::kFrames, 1, ContentOf(frame))), HasSubstr("more events"));
}

TEST_F(DamageTest, RefusesFramesThatMakeNoSenseUnderRightChecksums) {
  const auto refusal = [&](BlockKind kind, std::uint64_t ticks_on,
                           const std::function<void(v1::Frame&)>& spoil) {
    v1::Frame frame = NextFrame();
    spoil(frame);
    return Refusal(With(kind, ticks_on, ContentOf(frame)));
  };
  const auto leave = [](v1::Frame&) {};
  ASSERT_EQ(refusal(BlockKind::kFrames, 1, leave), "");
  EXPECT_THAT(refusal(BlockKind::kFrames, 2, leave), HasSubstr("does not end where it says"));
  EXPECT_THAT(refusal(BlockKind::kFrames, 1ULL << 60, leave), HasSubstr("out of order"));
  EXPECT_THAT(refusal(BlockKind::kKeyframe, 1, leave), HasSubstr("wrong kind"));
  EXPECT_THAT(refusal(BlockKind{9}, 1, leave), HasSubstr("no known kind"));
  EXPECT_THAT(refusal(BlockKind::kFrames, 1, [](v1::Frame& f) { f.set_tick(0); }), HasSubstr("out of order"));
  EXPECT_THAT(refusal(BlockKind::kFrames, 1, [](v1::Frame& f) { f.set_epoch(9); }),
              HasSubstr("keyframe is missing"));
  EXPECT_THAT(refusal(BlockKind::kFrames, 1, [](v1::Frame& f) { f.set_more(true); }),
              HasSubstr("frame is cut off"));
  EXPECT_THAT(refusal(BlockKind::kFrames, 1, [](v1::Frame& f) { f.set_particles("\x07"); }),
              HasSubstr("is damaged"));
  EXPECT_THAT(refusal(BlockKind::kKeyframe, 1, [](v1::Frame& f) { f.set_keyframe(true); }),
              HasSubstr("no rules"));
}

TEST_F(DamageTest, RandomChangesUnderRightChecksumsNeverGetPastAnError) {
  const std::vector<v1::Frame> keyframe = RandomStream(5, 6).Next();
  ASSERT_EQ(keyframe.size(), 1);
  std::mt19937 random(6);
  int refused = 0;
  for (int i = 0; i < 1000; ++i) {
    std::string content = ContentOf(keyframe.front());
    for (int changes = 0; changes <= i % 3; ++changes)
      content[random() % content.size()] = static_cast<char>(random());
#if GOOGLE_PROTOBUF_VERSION < 4022000  // Later releases lack this class.
    const google::protobuf::LogSilencer quiet;
#endif
    refused += Refusal(With(BlockKind::kKeyframe, 1, content)).empty() ? 0 : 1;
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(100), testing::Lt(1000)));
}

TEST_F(DamageTest, AMeshMustMatchItsHash) {
  v1::Mesh mesh;
  for (int i = 0; i < 9; ++i) mesh.add_vertices(i * i);
  for (const int index : {0, 1, 7}) mesh.add_triangles(index);
  Tape other;
  other.writer.AddMesh("abc", mesh);
  other.Add(RandomStream(7, 1).Next());
  const Recording recording(Save(other.bytes));
  EXPECT_THROW(std::ignore = recording.ReadMesh("abc"), files::FileError);
  EXPECT_FALSE(recording.ReadMesh("abd").has_value());
}

}  // namespace
}  // namespace carom::test
