#include "clients/cpp/player/input_queue.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <map>

#include "tests/client/messages.h"

namespace carom::client {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class InputQueueTest : public testing::Test {
 protected:
  void Receive(const std::string& text, bool paused = false) {
    AssembledFrame frame;
    frame.Add(Parse<v1::Frame>(text));
    queue_.Observe(frame, 60, {.paused = paused}, now_);
  }

  void Keyframe(const std::string& text, bool paused = false) {
    Receive(text + R"( keyframe: true
        setting { colliders { id: 1 collider { name: "paddle" } }
                  seats { name: "own" colliders { name: "paddle" max_speed: 100 } } })",
            paused);
  }

  // What goes out in that time, while `each_millisecond` is called.
  std::vector<v1::Input> Pass(
      std::chrono::milliseconds time, const std::function<void()>& each_millisecond = [] {}) {
    std::vector<v1::Input> inputs;
    for (const auto end = now_ + time; now_ < end; now_ += 1ms) {
      each_millisecond();
      if (queue_.NextSendTime() > now_) continue;
      v1::FollowRequest request;
      queue_.FillRequest(request, now_);
      EXPECT_GT(queue_.NextSendTime(), now_);
      inputs.insert(inputs.end(), request.inputs().begin(), request.inputs().end());
      ++messages_;
    }
    return inputs;
  }

  void Wave() { queue_.Move(Parse<v1::MoveIntent>("position: [0, 0, " + std::to_string(++waves_) + "e-3]")); }
  std::uint64_t Spawn() { return queue_.Send(Parse<v1::Intent>("spawn {}"), now_); }
  static auto HasSequence(std::uint64_t number) { return testing::Property(&v1::Input::sequence, number); }

  InputQueue queue_{"own", 20, 11};
  InputQueue::Time now_{1h};
  int waves_ = 0;
  int messages_ = 0;
};

TEST_F(InputQueueTest, MovesGoAtTheRateOnAGridOfTicksAndEachLastsUntilTheNext) {
  Keyframe("tick: 600");
  const std::vector<v1::Input> inputs = Pass(1s, [&] { Wave(); });
  EXPECT_NEAR(inputs.size(), 20, 1);
  EXPECT_EQ(messages_, inputs.size()) << "pings must ride on them";
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_EQ(inputs[i].tick(), 601 + 3 * i);
    EXPECT_DOUBLE_EQ(inputs[i].intent().move().seconds(), 0.05);
  }
}

TEST_F(InputQueueTest, MovesAreJustInTimeAtADistanceOnceThePongsHaveCome) {
  // Each way takes 50 ms. The keyframe was that old, so what is sent now arrives at tick 606.
  const InputQueue::Time start = now_;
  const auto arrival = [&](InputQueue::Time sent) {
    return 606 + 60 * InputClock::Seconds(sent - start).count();
  };
  Keyframe("tick: 600");
  std::map<InputQueue::Time, std::string> pongs;  // By when they come.
  std::vector<double> ticks_to_spare;
  for (; now_ < start + 3s; now_ += 1ms) {
    if (const auto pong = pongs.find(now_); pong != pongs.end()) Receive(pong->second);
    Wave();
    if (queue_.NextSendTime() > now_) continue;
    v1::FollowRequest request;
    queue_.FillRequest(request, now_);
    for (const v1::Input& input : request.inputs())
      ticks_to_spare.push_back(static_cast<double>(input.tick()) - arrival(now_));
    if (request.ping() == 0) continue;
    v1::Frame frame;
    frame.set_tick(static_cast<std::uint64_t>(arrival(now_)));
    frame.mutable_pong()->set_ping(request.ping());
    frame.mutable_pong()->set_arrived_at(arrival(now_));
    google::protobuf::TextFormat::PrintToString(frame, &pongs[now_ + 100ms]);
  }
  ASSERT_GT(ticks_to_spare.size(), 50);
  EXPECT_NEAR(ticks_to_spare.front(), -5, 1e-9) << "before any pong, the distance is unknown";
  EXPECT_THAT(std::vector(ticks_to_spare.end() - 30, ticks_to_spare.end()),
              testing::Each(testing::AllOf(testing::Ge(0), testing::Lt(1.5))));
}

TEST_F(InputQueueTest, OnlyTheLatestMoveWaitsWhileTheClockStands) {
  Keyframe("tick: 7", true);
  EXPECT_THAT(Pass(300ms, [&] { Wave(); }), IsEmpty());
  EXPECT_EQ(messages_, 0);
  Receive("tick: 7");
  const std::vector<v1::Input> inputs = Pass(1s);
  ASSERT_EQ(inputs.size(), 1);
  EXPECT_DOUBLE_EQ(inputs[0].intent().move().position(2), 0.3);
}

TEST_F(InputQueueTest, ANewStreamGetsWhatHasNoAckAndNoAckIsReportedTwice) {
  Keyframe("tick: 1");
  for (int i = 0; i < 4; ++i) Spawn();
  EXPECT_EQ(Pass(20ms).size(), 4);
  Receive("tick: 2 acks { sequence: 11 }");
  queue_.OnDisconnect();
  EXPECT_EQ(Spawn(), 15);
  EXPECT_THAT(Pass(20ms), IsEmpty());

  Keyframe("tick: 9 acks { sequence: 3 } acks { sequence: 11 } acks { sequence: 12 ticks_late: 2 }");
  EXPECT_THAT(Pass(20ms), ElementsAre(HasSequence(13), HasSequence(14), HasSequence(15)));
  EXPECT_THAT(queue_.TakeAcks(), ElementsAre(testing::Property(&v1::InputAck::sequence, 11),
                                             testing::Property(&v1::InputAck::sequence, 12)));
  EXPECT_EQ(queue_.status().sent, 5);
  EXPECT_EQ(queue_.status().acknowledged, 2);
  EXPECT_EQ(queue_.status().late, 1);
}

TEST_F(InputQueueTest, AMoveThatIsSentAgainDoesNotWaitForAClockThatStood) {
  Keyframe("tick: 100");
  Pass(900ms);
  Wave();
  EXPECT_GT(Pass(10ms).at(0).tick(), 150);
  queue_.OnDisconnect();
  Keyframe("tick: 110");
  EXPECT_EQ(Pass(10ms).at(0).tick(), 111);
}

TEST_F(InputQueueTest, AfterARestartShotsKeepTheirAgeOnTheNewClock) {
  Keyframe("epoch: 1 tick: 600");
  queue_.OnDisconnect();
  Spawn();
  Pass(5s);
  Spawn();
  Keyframe("epoch: 2 tick: 590");
  const std::vector<v1::Input> inputs = Pass(10ms);
  ASSERT_EQ(inputs.size(), 2);
  EXPECT_NEAR(inputs[0].tick(), 591 - 300, 1);
  EXPECT_NEAR(inputs[1].tick(), 591, 1);
}

TEST_F(InputQueueTest, TheLastMoveIsMadeAgainAfterARestartButNotAfterAReset) {
  Keyframe("epoch: 1 tick: 600");
  Wave();
  ASSERT_EQ(Pass(100ms).size(), 1);
  Receive("epoch: 1 tick: 606 acks { sequence: 11 }");
  queue_.OnDisconnect();
  Keyframe("epoch: 2 tick: 600");
  const std::vector<v1::Input> again = Pass(100ms);
  ASSERT_THAT(again, ElementsAre(HasSequence(12)));
  EXPECT_DOUBLE_EQ(again[0].intent().move().position(2), 1e-3);

  Keyframe("epoch: 3 tick: 0 acks { sequence: 12 }");
  queue_.OnDisconnect();
  Keyframe("epoch: 4 tick: 0");
  EXPECT_THAT(Pass(100ms), IsEmpty());
}

TEST_F(InputQueueTest, GoesOnPastTheNumbersOfAnEarlierPlayerAndSaysWhatThatCost) {
  Spawn();
  Keyframe("tick: 1 acks { sequence: 500 }");
  EXPECT_THAT(queue_.TakeAcks().at(0).error(), testing::HasSubstr("earlier player"));
  EXPECT_EQ(Spawn(), 501);
}

TEST_F(InputQueueTest, AFloodIsBoundedAndKeepsUnderTheServersRate) {
  Keyframe("tick: 1");
  EXPECT_EQ(Pass(1s, [&] { Spawn(); }).size(), kMaxUnackedInputs);
  EXPECT_LE(messages_, 36);
  EXPECT_EQ(queue_.status().refused, 1000 - kMaxUnackedInputs);
  EXPECT_THAT(queue_.TakeAcks().back().error(), testing::HasSubstr("already waiting"));
}

TEST_F(InputQueueTest, WhatIsHeldWaitsForItsRightAndIsSentAgainAfterABreakOrAReset) {
  const auto rights = [](const std::string& text) {
    return " standing { seats { name: 'own' rights {" + text + "} } }";
  };
  const auto force = [](const v1::Input& input) { return input.intent().steer().force(0); };
  const auto sends_steering = ElementsAre(testing::ResultOf(force, 2));
  Keyframe("epoch: 1" + rights("steer: false move: false"));
  queue_.Hold(Parse<v1::Intent>("steer { force: [1, 0, 0] }"), now_);
  queue_.Hold(Parse<v1::Intent>("steer { force: [2, 0, 0] }"), now_);
  Wave();
  EXPECT_THAT(Pass(100ms), IsEmpty());
  Receive("epoch: 1" + rights("move: false"));
  EXPECT_THAT(Pass(100ms), sends_steering);
  queue_.Hold(Parse<v1::Intent>("steer { force: [2, 0, 0] }"), now_);
  Receive("epoch: 1 acks { sequence: 11 }");
  EXPECT_THAT(Pass(100ms), IsEmpty());

  queue_.OnDisconnect();
  Keyframe("epoch: 1");
  EXPECT_THAT(Pass(100ms), sends_steering);
  Keyframe("epoch: 2 acks { sequence: 12 }");
  EXPECT_THAT(Pass(100ms), sends_steering);
}

TEST_F(InputQueueTest, BothEndsOfAShortTapOnADriveAreSent) {
  Keyframe("");
  queue_.Hold(Parse<v1::Intent>("drive { to: 40 }"), now_);
  queue_.Hold(Parse<v1::Intent>("drive { to: 0 }"), now_);
  EXPECT_EQ(Pass(100ms).size(), 2);
}

TEST_F(InputQueueTest, NothingThatWasMeantForOneMatchReachesTheNext) {
  Keyframe("");
  const std::uint64_t shot = Spawn();
  queue_.Hold(Parse<v1::Intent>("steer {}"), now_);
  queue_.OnDisconnect();
  queue_.ChangeSeat("other");
  Keyframe("");
  EXPECT_THAT(Pass(100ms), IsEmpty());
  EXPECT_THAT(queue_.TakeAcks(), ElementsAre(testing::Property(&v1::InputAck::sequence, shot)));
}

}  // namespace
}  // namespace carom::client
