// What is written can be read back, from any place and in any order.
#include <gmock/gmock.h>

#include "tests/recording/random_stream.h"
#include "tests/support/temp_folder.h"

namespace carom::test {
namespace {

using recording::Playback;
using recording::Recording;

class PlaybackTest : public testing::Test {
 protected:
  void AddFrames(int count) {
    for (int i = 0; i < count; ++i) tape.Add(stream.Next());
  }

  std::string Save() {
    tape.writer.Finish();
    return folder.Write("a.carec", tape.bytes);
  }

  // With a reset, a restart that goes back, a reconnection that skips, and one that misses nothing.
  std::string SaveLongStory() {
    AddFrames(900);
    stream.Cut(2, 0);
    AddFrames(500);
    stream.Cut(3, 100);
    AddFrames(5);
    stream.Cut(3, 5000);
    AddFrames(5);
    stream.Cut(3, tape.writer.info().tick());
    AddFrames(500);
    return Save();
  }

  TempFolder folder;
  RandomStream stream{1, 200};
  Tape tape;
};

TEST_F(PlaybackTest, ShowsAtEachFrameWhatALiveViewerHad) {
  const Recording recording(SaveLongStory());
  EXPECT_TRUE(recording.finished());
  EXPECT_EQ(recording.session(), "random");
  EXPECT_EQ(recording.length(), tape.seen.rbegin()->first);
  EXPECT_EQ(std::ranges::count_if(recording.chapters(), &recording::Chapter::cut), 3);
  Playback playback(recording);
  for (const auto& [position, live] : tape.seen)
    ASSERT_EQ(Difference(InstantAt(playback, position), live), "") << "at " << position;
}

TEST_F(PlaybackTest, SeekingToAnyTimeEqualsPlayingThrough) {
  const Recording recording(SaveLongStory());
  ASSERT_GE(recording.chapters().size(), 5 + 3) << "some keyframes must be the recorder's own";
  std::mt19937 random(2);
  std::set<double> positions;
  for (int i = 0; i < 300; ++i) positions.insert(0.25 * (random() % (4 * recording.length())));
  for (const recording::Chapter& chapter : recording.chapters()) {
    for (int i = -4; i < 8; ++i) positions.insert(std::max(chapter.position + 0.5 * i, 0.0));
  }
  std::vector<std::pair<double, Instant>> played;
  Playback player(recording);
  for (std::uint64_t quarters = 0; quarters <= 4 * recording.length(); ++quarters) {
    const double position = 0.25 * quarters;
    player.Seek(position);
    if (positions.contains(position)) played.emplace_back(position, InstantAt(player, position));
  }

  Playback seeker(recording);
  std::ranges::reverse(played);
  for (int pass = 0; pass < 2; ++pass) {
    for (const auto& [position, instant] : played)
      ASSERT_EQ(Difference(InstantAt(seeker, position), instant), "") << "at " << position;
    std::ranges::shuffle(played, random);
  }
}

TEST_F(PlaybackTest, ACutTakesOneTickAndHoldsThePictureUntilThen) {
  AddFrames(20);
  const std::uint64_t last_tick = tape.writer.info().tick();
  stream.Cut(7, 3);
  AddFrames(1);
  const Recording recording(Save());
  ASSERT_EQ(recording.length(), last_tick - 500 + 1);
  Playback playback(recording);
  EXPECT_EQ(InstantAt(playback, recording.length() - 0.1).snapshot.tick, last_tick);
  EXPECT_EQ(InstantAt(playback, 1e30).snapshot.tick, 3);
  EXPECT_EQ(playback.status().info.epoch(), 7);
  EXPECT_EQ(InstantAt(playback, NAN).snapshot.tick, 500);
}

TEST_F(PlaybackTest, BetweenFramesTheScoreIsStillThatOfTheEarlier) {
  AddFrames(1);
  v1::Frame goal;
  goal.set_epoch(1);
  goal.set_tick(510);
  goal.mutable_standing()->set_winner("red");
  tape.Add({goal});
  const Recording recording(Save());
  Playback playback(recording);
  EXPECT_EQ(InstantAt(playback, 9.5).status.standing->winner(), "");
  EXPECT_EQ(playback.next_frame(), 10);
  EXPECT_EQ(InstantAt(playback, 10).status.standing->winner(), "red");
  EXPECT_EQ(playback.next_frame(), std::nullopt);
}

TEST_F(PlaybackTest, LargeKeyframesSpanBlocksAndAreRare) {
  stream = RandomStream(3, 80'000);
  for (int i = 0; i < 70; ++i) {
    for (const v1::Frame& message : stream.Next()) tape.writer.Add(message);
  }
  const Recording recording(Save());
  ASSERT_EQ(recording.chapters().size(), 2);
  const recording::Chapter& restated = recording.chapters().back();
  ASSERT_TRUE(recording.BlockAt(restated.offset)->header.more);
  Playback player(recording);
  Playback seeker(recording);
  player.Seek(0);
  EXPECT_EQ(Difference(InstantAt(player, recording.length()), InstantAt(seeker, recording.length())), "");

  // Without its last block, the keyframe is as good as absent.
  const Recording cut(
      folder.Write("cut.carec", tape.bytes.substr(0, recording.BlockAt(restated.offset)->end())));
  EXPECT_EQ(cut.chapters().size(), 1);
  EXPECT_EQ(cut.length(), restated.position);
}

TEST_F(PlaybackTest, AFrameThatTheStreamBrokeOffIsLeftOut) {
  AddFrames(10);
  v1::Frame half = stream.Next().front();
  half.set_more(true);
  tape.writer.Add(half);
  stream.Cut(1, 900);
  AddFrames(10);
  EXPECT_EQ(tape.writer.totals().frames, 20);
  const Recording recording(Save());
  Playback playback(recording);
  for (const auto& [position, live] : tape.seen)
    ASSERT_EQ(Difference(InstantAt(playback, position), live), "");
}

TEST_F(PlaybackTest, FramesThatCompressBeyondTheLimitAreStillWrittenReadably) {
  AddFrames(1);
  v1::Frame idle;
  idle.set_epoch(1);
  idle.set_tick(501);
  (*idle.mutable_metadata()->mutable_entries())["title"] = std::string(200'000, 'a');
  tape.Add({idle});
  const Recording recording(Save());
  Playback playback(recording);
  EXPECT_EQ(InstantAt(playback, 1).status.metadata->entries().at("title").size(), 200'000);
}

TEST_F(PlaybackTest, AnotherTickRateIsAnotherSession) {
  AddFrames(3);
  stream.Cut(1, 0);
  std::vector<v1::Frame> messages = stream.Next();
  messages.front().mutable_info()->set_tick_rate(30);
  EXPECT_THAT([&] { tape.Add(messages); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("another session")));
}

}  // namespace
}  // namespace carom::test
